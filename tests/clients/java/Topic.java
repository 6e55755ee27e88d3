import java.io.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.*;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.util.Bytes;

/** A part of the tour. Each step adds one line: "topic, step: outcome". */
abstract class Topic {
    interface Action { void run() throws Exception; }

    static final byte[] F = b("f"), G = b("g"), Q = b("q");
    /** Timestamps above this come from a clock, and are not printed. */
    static final long LAST_GIVEN_TIMESTAMP = 1_000_000;
    static final boolean TRACE = System.getenv("TOUR_TRACE") != null;

    private final StringBuilder text = new StringBuilder();
    Connection connection;
    Admin admin;

    abstract void run() throws Exception;

    String name() { return getClass().getSimpleName().toLowerCase(Locale.ROOT); }

    String text(Connection opened) {
        connection = opened;
        act("end", () -> {
            admin = connection.getAdmin();
            run();
        });
        return text.toString();
    }

    void show(String step, Callable<?> call) {
        Object outcome;
        try {
            outcome = call.call();
        } catch (Exception e) {
            outcome = e;
        }
        text.append(name() + ", " + step + ": " + format(outcome) + "\n");
    }

    void act(String step, Action action) {
        show(step, () -> {
            action.run();
            return "done";
        });
    }

    static void waitUntil(Callable<Boolean> condition) throws Exception {
        for (long end = System.nanoTime() + 60_000_000_000L; !condition.call(); Thread.sleep(50))
            if (System.nanoTime() > end) throw new TimeoutException();
    }

    // Building

    /** Takes \xNN escapes. */
    static byte[] b(String text) { return Bytes.toBytesBinary(text); }

    static byte[][] keys(String... keys) { return Stream.of(keys).map(Topic::b).toArray(byte[][]::new); }

    static ColumnFamilyDescriptorBuilder family(String name) { return ColumnFamilyDescriptorBuilder.newBuilder(b(name)); }

    /** A family under the rules for versions and deletes that cellfs always follows. */
    static ColumnFamilyDescriptorBuilder versioned(String name, int versions) {
        return family(name).setMaxVersions(versions).setNewVersionBehavior(true);
    }

    static TableDescriptorBuilder schema(String name, ColumnFamilyDescriptorBuilder... families) {
        TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(TableName.valueOf(name));
        for (ColumnFamilyDescriptorBuilder family : families) table.setColumnFamily(family.build());
        return table;
    }

    Table create(TableDescriptorBuilder schema, String... splits) throws IOException {
        TableDescriptor descriptor = schema.build();
        if (splits.length == 0) admin.createTable(descriptor);
        else admin.createTable(descriptor, keys(splits));
        return connection.getTable(descriptor.getTableName());
    }

    /** Each cell is "f:q=value", or "f:q@timestamp=value". */
    static Put put(String row, String... cells) {
        Put put = new Put(b(row));
        for (String cell : cells) {
            String[] sides = cell.split("=", 2), place = sides[0].split("@"), column = place[0].split(":", 2);
            long timestamp = place.length > 1 ? Long.parseLong(place[1]) : HConstants.LATEST_TIMESTAMP;
            put.addColumn(b(column[0]), b(column[1]), timestamp, b(sides[1]));
        }
        return put;
    }

    static Get get(String row) { return new Get(b(row)); }
    static Delete delete(String row) { return new Delete(b(row)); }
    static Increment increment(String row, String qualifier, long amount) { return new Increment(b(row)).addColumn(F, b(qualifier), amount); }
    static Append append(String row, String qualifier, String tail) { return new Append(b(row)).addColumn(F, b(qualifier), b(tail)); }
    static RowMutations together(Mutation... mutations) throws IOException { return RowMutations.of(List.of(mutations)); }

    // Reading

    static List<Result> scan(Table table, Scan scan) throws IOException {
        List<Result> rows = new ArrayList<>();
        try (ResultScanner scanner = table.getScanner(scan)) {
            for (Result row = scanner.next(); row != null; row = scanner.next()) rows.add(row);
        }
        return rows;
    }

    static List<byte[]> rowKeys(Table table, Scan scan) throws IOException {
        return scan(table, scan).stream().map(Result::getRow).toList();
    }

    /** The outcome of each action, whether or not some failed. */
    static Object[] batch(Table table, Row... actions) throws Exception {
        Object[] outcomes = new Object[actions.length];
        try {
            table.batch(List.of(actions), outcomes);
        } catch (RetriesExhaustedWithDetailsException e) {
            // Each failure is among the outcomes.
        }
        return outcomes;
    }

    // Printing

    static String format(Object value) {
        if (value instanceof byte[] bytes) return bytes.length == 0 ? "''" : Bytes.toStringBinary(bytes);
        if (value instanceof Object[] array) return format(Arrays.asList(array));
        if (value instanceof boolean[] array) return Arrays.toString(array);
        if (value instanceof Collection<?> list) return list.stream().map(Topic::format).collect(Collectors.joining(", ", "[", "]"));
        if (value instanceof Result result) return formatResult(result);
        if (value instanceof CheckAndMutateResult result) return result.isSuccess() + " " + formatChanged(result.getResult());
        if (value instanceof RegionInfo region) return format(region.getStartKey()) + ".." + format(region.getEndKey());
        if (value instanceof HRegionLocation location) return format(location.getRegion());
        if (value instanceof ColumnFamilyDescriptor family) return family.getNameAsString() + formatPairs(family.getValues());
        if (value instanceof TableDescriptor table)
            return table.getTableName() + formatPairs(table.getValues()) + " " + format(table.getColumnFamilies());
        if (value instanceof Throwable thrown) return "throws " + formatThrown(thrown);
        return String.valueOf(value);
    }

    /** What a mutation returned. "No cells" has several forms, and cells come in no promised order. */
    static String formatChanged(Result result) {
        if (result == null || result.isEmpty()) return "{}";
        return formatResult(Result.create(Stream.of(result.rawCells()).sorted(CellComparator.getInstance()).toList()));
    }

    static String formatResult(Result result) {
        if (result.isEmpty()) return result.getExists() == null ? "{}" : "exists=" + result.getExists();
        return format(result.getRow()) + Stream.of(result.rawCells()).map(Topic::formatCell).collect(Collectors.joining(" ", "{", "}"));
    }

    static String formatCell(Cell cell) {
        byte[] value = CellUtil.cloneValue(cell);
        return Bytes.toStringBinary(CellUtil.cloneFamily(cell)) + ":" + Bytes.toStringBinary(CellUtil.cloneQualifier(cell))
            + (cell.getTimestamp() > LAST_GIVEN_TIMESTAMP ? "" : "@" + cell.getTimestamp())
            + (cell.getType() != Cell.Type.Put ? "/" + cell.getType()
                : value.length > 64 ? "=(" + value.length + " bytes, hash " + Arrays.hashCode(value) + ")"
                : "=" + Bytes.toStringBinary(value));
    }

    /** Leaves out the name of the file tracker, which HBase adds to every table. */
    static String formatPairs(Map<Bytes, Bytes> pairs) {
        Map<String, String> sorted = new TreeMap<>();
        pairs.forEach((key, value) -> sorted.put(key.toString(), value.toString()));
        sorted.remove("hbase.store.file-tracker.impl");
        return sorted.toString();
    }

    static String formatThrown(Throwable thrown) {
        if (thrown instanceof ExecutionException || thrown instanceof CompletionException || thrown instanceof UncheckedIOException)
            return formatThrown(thrown.getCause());
        String name = thrown.getClass().getSimpleName();
        if (thrown instanceof RetriesExhaustedWithDetailsException several)
            return name + several.getCauses().stream().map(Topic::formatThrown).sorted().toList();
        if (thrown instanceof RetriesExhaustedException && thrown.getCause() != null)
            return name + " of " + formatThrown(thrown.getCause());
        return TRACE ? name + " (" + String.valueOf(thrown.getMessage()).lines().findFirst().orElse("") + ")" : name;
    }
}
