import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.TimeUnit;
import java.util.regex.*;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.ParseFilter;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Runs case files through HBase's Java client, and drops the tables that they name.
 * tests/cases/README.md describes the format.
 */
public class Replay {
    static final List<String> REFUSED = List.of("! error");
    static final Pattern ESCAPE = Pattern.compile("\\\\(x\\p{XDigit}{2}|[tn\\\\])?");
    static final int ADMIN_TIMEOUT_MS = 30_000;
    static final int MAX_FAULTS_IN_A_ROW = 3;
    static final PrintStream out = new PrintStream(System.out, true, UTF_8);
    static final PrintStream err = new PrintStream(System.err, true, UTF_8);

    /** A line of a case file, with the answer lines that follow it. */
    record Step(String place, String line, List<String> expected) {
        String[] fields() { return line.split("\t", -1); }
        boolean isScan() { return fields()[0].equals("scan"); }
        boolean isComment() { return line.isEmpty() || line.startsWith("#"); }
    }

    record Column(byte[] family, byte[] qualifier) {
        /** The qualifier is null when the text names a whole family. */
        static Column parse(String text) {
            String[] parts = text.split(":", 2);
            return new Column(unescape(parts[0]), parts.length == 2 ? unescape(parts[1]) : null);
        }
    }

    final Connection connection;
    final Admin admin;
    TableName current;
    int passed;

    Replay(Connection connection) throws IOException {
        this.connection = connection;
        this.admin = connection.getAdmin();
    }

    public static void main(String[] args) throws IOException {
        if (args.length < 3 || !List.of("check", "record").contains(args[1])) {
            err.println("usage: Replay HOST:PORT check|record FILE...");
            System.exit(2);
        }
        boolean checking = args[1].equals("check");
        List<Step> steps = new ArrayList<>();
        for (int i = 2; i < args.length; i++) steps.addAll(read(args[i]));

        // The client prints a stack trace for every refused scan, the expected ones too.
        System.setErr(new PrintStream(OutputStream.nullOutputStream()));
        Replay replay = null;
        boolean finished = false;
        try (Connection connection = Clients.connect(args[0])) {
            replay = new Replay(connection);
            if (checking) replay.check(steps);
            else replay.record(steps);
            finished = true;
        } catch (IOException | RuntimeException e) {
            err.println("gave up: " + e.getMessage());
        }
        long passed = replay == null ? 0 : replay.passed;
        long failed = checking ? steps.stream().filter(Step::isScan).count() - passed : 0;
        if (checking) out.println(passed + " passed, " + failed + " failed");
        System.exit(finished && failed == 0 ? 0 : 1);
    }

    static List<Step> read(String file) throws IOException {
        List<Step> steps = new ArrayList<>();
        int number = 0;
        for (String line : Files.readAllLines(Path.of(file))) {
            String place = file + ":" + ++number;
            Step last = steps.isEmpty() ? null : steps.get(steps.size() - 1);
            if (!line.startsWith("> ") && !line.startsWith("! ")) steps.add(new Step(place, line, new ArrayList<>()));
            else if (last != null && last.isScan()) last.expected.add(canonical(line));
            else throw new IOException(place + ": an answer must follow a scan");
        }
        return steps;
    }

    void record(List<Step> steps) throws IOException {
        for (Step step : steps) {
            out.println(step.line);
            run(step).forEach(out::println);
        }
    }

    /** A scan that faults fails alone. A failed write, or a run of faults, ends the check. */
    void check(List<Step> steps) throws IOException {
        int faults = 0;
        for (Step step : steps) {
            if (!step.isScan()) {
                run(step);
                continue;
            }
            try {
                List<String> answer = run(step);
                faults = 0;
                if (answer.equals(step.expected)) passed++;
                else report(step, answer);
            } catch (IOException e) {
                report(step, List.of(e.getMessage()));
                if (++faults == MAX_FAULTS_IN_A_ROW) throw e;
            }
        }
    }

    static void report(Step step, List<String> answer) {
        out.println(step.place + ": " + step.line);
        out.println("  expected:");
        step.expected.forEach(line -> out.println("    " + line));
        out.println("  got:");
        answer.forEach(line -> out.println("    " + line));
    }

    /** Returns the step's answer lines; only a scan has any. */
    List<String> run(Step step) throws IOException {
        try {
            if (step.isScan()) return scan(step.fields());
            if (!step.isComment()) apply(step.fields());
            return List.of();
        } catch (Exception e) {
            throw new IOException(step.place + ": " + e, e);
        }
    }

    void apply(String[] f) throws Exception {
        switch (f[0]) {
            case "table" -> makeTable(f);
            case "flush" -> admin.flush(current);
            case "major_compact" -> majorCompact();
            case "split" -> split(unescape(f[1]));
            default -> mutate(f);
        }
    }

    void makeTable(String[] f) throws IOException {
        current = TableName.valueOf(f[1]);
        if (admin.tableExists(current)) {
            if (admin.isTableEnabled(current)) admin.disableTable(current);
            admin.deleteTable(current);
        }
        TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(current);
        for (int i = 2; i < f.length; i++) {
            String[] parts = f[i].split("[:=]");
            ColumnFamilyDescriptorBuilder family = ColumnFamilyDescriptorBuilder.newBuilder(unescape(parts[0]));
            for (int j = 1; j < parts.length; j += 2) family.setValue(parts[j], parts[j + 1]);
            table.setColumnFamily(family.build());
        }
        admin.createTable(table.build());
        connection.clearRegionLocationCache();
    }

    void mutate(String[] f) throws IOException {
        byte[] row = unescape(f[1]);
        Column c = f.length > 2 ? Column.parse(f[2]) : null;
        try (Table table = connection.getTable(current)) {
            switch (f[0]) {
                case "put" -> table.put(new Put(row).addColumn(c.family, c.qualifier, Long.parseLong(f[3]), unescape(f[4])));
                case "delete-version" -> table.delete(new Delete(row).addColumn(c.family, c.qualifier, Long.parseLong(f[3])));
                case "delete-column" -> table.delete(new Delete(row).addColumns(c.family, c.qualifier));
                case "delete-family" -> table.delete(new Delete(row).addFamily(c.family));
                case "delete-row" -> table.delete(new Delete(row));
                default -> throw new IllegalArgumentException("unknown op " + f[0]);
            }
        }
    }

    /** HBase only queues the request, so pause before each look at its state. */
    void majorCompact() throws Exception {
        admin.majorCompact(current);
        for (int waited = 0; waited < ADMIN_TIMEOUT_MS; waited += 200) {
            Thread.sleep(200);
            if (admin.getCompactionState(current) == CompactionState.NONE) return;
        }
        throw new IOException("the compaction did not end");
    }

    void split(byte[] key) throws Exception {
        try (RegionLocator locator = connection.getRegionLocator(current)) {
            byte[] region = locator.getRegionLocation(key, true).getRegion().getRegionName();
            admin.splitRegionAsync(region, key).get(ADMIN_TIMEOUT_MS, TimeUnit.MILLISECONDS);
        }
        connection.clearRegionLocationCache();
    }

    /** Only a bad expression or an unknown family is a refusal: a timeout must not pass for one. */
    List<String> scan(String[] f) throws IOException {
        // Loading families on demand changes what HBase answers to one of the random cases.
        Scan scan = new Scan().setLoadColumnFamiliesOnDemand(false);
        byte[] prefix = null, filter = null;
        long since = 0, before = Long.MAX_VALUE;
        for (int i = 1; i < f.length; i++) {
            String[] option = f[i].split("=", 2);
            switch (option[0]) {
                case "start" -> scan.withStartRow(unescape(option[1]));
                case "stop" -> scan.withStopRow(unescape(option[1]));
                case "prefix" -> prefix = unescape(option[1]);
                case "columns" -> addColumns(scan, option[1]);
                case "maxversions" -> scan.readVersions(Integer.parseInt(option[1]));
                case "since" -> since = Long.parseLong(option[1]);
                case "at" -> before = Long.parseLong(option[1]) + 1;
                case "reverse" -> scan.setReversed(true);
                case "limit" -> scan.setLimit(Integer.parseInt(option[1]));
                case "filter" -> filter = unescape(option[1]);
                default -> throw new IllegalArgumentException("unknown scan option " + option[0]);
            }
        }
        scan.setTimeRange(since, before);
        if (prefix != null) narrow(scan, prefix);
        try {
            if (filter != null) scan.setFilter(new ParseFilter().parseFilterString(filter));
        } catch (IllegalArgumentException | EmptyStackException e) {
            return REFUSED;
        }
        List<String> lines = new ArrayList<>();
        try (Table table = connection.getTable(current); ResultScanner rows = table.getScanner(scan)) {
            for (Result row = rows.next(); row != null; row = rows.next())
                for (Cell cell : row.rawCells()) lines.add(format(cell));
        } catch (NoSuchColumnFamilyException e) {
            return REFUSED;
        }
        return lines;
    }

    static void addColumns(Scan scan, String list) {
        for (String text : list.split(",")) {
            Column c = Column.parse(text);
            if (c.qualifier == null) scan.addFamily(c.family);
            else scan.addColumn(c.family, c.qualifier);
        }
    }

    /** Cuts the scan's range down to the keys with this prefix. An empty key is an open end. */
    static void narrow(Scan scan, byte[] prefix) {
        byte[] end = ClientUtil.calculateTheClosestNextRowKeyForPrefix(prefix);
        byte[] low = scan.isReversed() ? scan.getStopRow() : scan.getStartRow();
        byte[] high = scan.isReversed() ? scan.getStartRow() : scan.getStopRow();
        if (Bytes.compareTo(low, prefix) < 0) {
            if (scan.isReversed()) scan.withStopRow(prefix, true);
            else scan.withStartRow(prefix, true);
        }
        if (end.length > 0 && (high.length == 0 || Bytes.compareTo(high, end) >= 0)) {
            if (scan.isReversed()) scan.withStartRow(end, false);
            else scan.withStopRow(end, false);
        }
    }

    static String format(Cell cell) {
        return "> " + escape(CellUtil.cloneRow(cell))
            + "\t" + escape(CellUtil.cloneFamily(cell)) + ":" + escape(CellUtil.cloneQualifier(cell))
            + "\t" + cell.getTimestamp() + "\t" + escape(CellUtil.cloneValue(cell));
    }

    /** Respells an answer line as format() would, so that equal bytes compare equal. */
    static String canonical(String line) {
        return String.join("\t", Arrays.stream(line.split("\t", -1)).map(field -> escape(unescape(field))).toList());
    }

    /** UTF-8 text stays readable; in anything else, every byte outside ASCII is escaped. */
    static String escape(byte[] bytes) {
        boolean isText = Arrays.equals(new String(bytes, UTF_8).getBytes(UTF_8), bytes);
        StringBuilder text = new StringBuilder();
        for (char c : new String(bytes, isText ? UTF_8 : ISO_8859_1).toCharArray()) {
            if (c == '\t') text.append("\\t");
            else if (c == '\n') text.append("\\n");
            else if (c == '\\') text.append("\\\\");
            else if (c < 0x20 || c == 0x7F || (c > 0x7F && !isText)) text.append(String.format("\\x%02X", (int) c));
            else text.append(c);
        }
        return text.toString();
    }

    static byte[] unescape(String text) {
        String oneCharPerByte = new String(text.getBytes(UTF_8), ISO_8859_1);
        return ESCAPE.matcher(oneCharPerByte).replaceAll(match -> {
            String code = match.group(1);
            if (code == null) throw new IllegalArgumentException("bad escape in " + text);
            return Matcher.quoteReplacement(switch (code) {
                case "t" -> "\t";
                case "n" -> "\n";
                case "\\" -> "\\";
                default -> Character.toString(Integer.parseInt(code.substring(1), 16));
            });
        }).getBytes(ISO_8859_1);
    }
}
