import com.google.protobuf.ByteString;
import com.google.protobuf.DescriptorProtos.*;
import com.google.protobuf.Descriptors.*;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Message;
import java.io.IOException;
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.*;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.*;
import org.apache.hadoop.hbase.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.protobuf.generated.HBaseProtos.LongMsg;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * What is asked of cellfs alone: HBase, as the tests run it, lacks the aggregate service, words
 * its refusals otherwise, and has faults of its own. Prints as the tour does.
 *
 *   CellfsOnly HOST:PORT CHECK
 */
public class CellfsOnly extends Topic {
    final String check;

    CellfsOnly(String check) { this.check = check; }

    public static void main(String[] args) throws Exception {
        try (Connection connection = Clients.connect(args[0])) {
            System.out.print(new CellfsOnly(args[1]).text(connection));
        }
        System.exit(0);
    }

    String name() { return check; }

    void run() throws Exception {
        Table table = create(schema(check, family("f")), "row-030", "row-060", "x");
        switch (check) {
            case "counter" -> counter(table.getName());
            case "aggregates" -> aggregates(table);
            case "refusals" -> refusals(table);
            case "split" -> split(table);
            case "reversed" -> reversed(table);
            case "overflow" -> overflow(table);
            case "limits" -> limits(table);
            case "names" -> show("tables", () -> admin.listTableDescriptors().size() + " of " + admin.listTableNames().length);
            case "regions" -> regions();
            case "boundary" -> boundary();
            case "appends" -> appends(table);
            default -> throw new IllegalArgumentException(check);
        }
    }

    /** Rows 0 to 99, whose f:q is the row's number less 10. */
    static void fill(Table table) throws IOException {
        table.put(IntStream.range(0, 100).mapToObj(i -> new Put(b(String.format("row-%03d", i))).addColumn(F, Q, Bytes.toBytes(i - 10L))).toList());
    }

    void counter(TableName name) throws Exception {
        Set<Long> seen = ConcurrentHashMap.newKeySet();
        Callable<Void> worker = () -> {
            try (Table table = connection.getTable(name)) {
                for (int i = 0; i < 250; i++) seen.add(table.incrementColumnValue(b("r"), F, Q, 1));
            }
            return null;
        };
        for (Future<Void> done : Executors.newFixedThreadPool(20).invokeAll(Collections.nCopies(20, worker))) done.get();
        show("different answers", seen::size);
        show("total", () -> Bytes.toLong(connection.getTable(name).get(get("r")).value()));
    }

    void split(Table table) throws Exception {
        fill(table);
        for (boolean reversed : List.of(false, true)) {
            List<byte[]> expected = rowKeys(table, new Scan().setReversed(reversed)), found = new ArrayList<>();
            try (ResultScanner scanner = table.getScanner(new Scan().setReversed(reversed).setCaching(3))) {
                for (Result row : scanner.next(5)) found.add(row.getRow());
                // One cut lies ahead within the open region, and one in a region not yet reached.
                for (String key : reversed ? List.of("row-080", "row-020") : List.of("row-010", "row-045")) {
                    byte[] region = connection.getAdmin().getRegions(table.getName()).stream()
                        .filter(r -> r.containsRow(b(key))).findFirst().orElseThrow().getRegionName();
                    admin.splitRegionAsync(region, b(key)).get(60, TimeUnit.SECONDS);
                }
                for (Result row : scanner) found.add(row.getRow());
            }
            show(reversed ? "reversed" : "forward", () -> found.size() + " rows, in order " + format(found).equals(format(expected))
                + ", " + admin.getRegions(table.getName()).size() + " regions");
        }
    }

    /** HBase 2.6.4 loops on the first of these, and loses rows in the second. */
    void reversed(Table table) throws Exception {
        for (String row : List.of("a-01", "a-02", "b-01", "b-12", "c-01")) table.put(put(row, "f:q=v"));
        show("fuzzy", () -> rowKeys(table, new Scan().setReversed(true).setFilter(Filters.fuzzy("?-01"))));
        show("open ranges", () -> rowKeys(table, new Scan().setReversed(true).setFilter(Filters.ranges(
            new MultiRowRangeFilter.RowRange("", true, "a-02", false), new MultiRowRangeFilter.RowRange("b-12", false, "", false)))));
    }

    void limits(Table table) throws Exception {
        table.put(put("r", "f:a=1", "f:b=2", "f:c=3"));
        for (int limit : new int[] {0, 1})
            show(limit + " a family", () -> List.of(table.get(get("r").setMaxResultsPerColumnFamily(limit)),
                scan(table, new Scan().setMaxResultsPerColumnFamily(limit))));
        Filter any = new PrefixFilter(b("r"));
        show("pieces of a row", () -> {
            List<Integer> pieces = new ArrayList<>();
            for (Filter filter : List.of(any, new PageFilter(5), new SkipFilter(new KeyOnlyFilter()), new WhileMatchFilter(any), new RandomRowFilter(2),
                    new DependentColumnFilter(F, b("a")), new SingleColumnValueExcludeFilter(F, b("a"), CompareOperator.EQUAL, b("1")),
                    new FilterList(any, new PageFilter(5))))
                pieces.add(scan(table, new Scan().setFilter(filter).setMaxResultSize(1).setAllowPartialResults(true)).size());
            return pieces;
        });
    }

    void regions() throws Exception {
        String[] starts = IntStream.range(0, 4000).mapToObj(i -> String.format("%04d", i)).toArray(String[]::new);
        Table table = create(schema("many", family("f")), starts);
        RegionLocator locator = connection.getRegionLocator(table.getName());
        show("found", () -> {
            int found = 0;
            for (String start : starts)
                if (Bytes.equals(locator.getRegionLocation(b(start + "x"), true).getRegion().getStartKey(), b(start))) found++;
            return found;
        });
        show("listed", () -> locator.getAllRegionLocations().size());
    }

    /** The table t has the rows a and z, and between them a region starts at 32,740 times "m". */
    void boundary() throws Exception {
        Table table = connection.getTable(TableName.valueOf("t"));
        show("get", () -> table.get(get("z")));
        show("scan", () -> rowKeys(table, new Scan()));
        show("starts", () -> admin.getRegions(table.getName()).stream().map(region -> region.getStartKey().length).toList());
        refused("create", "at most 32717", () -> create(schema("u", family("f")), "m".repeat(32718)));
        refused("split", "at most 32717", () -> admin.split(table.getName(), b("c".repeat(32718))));
        show("the longest", () -> create(schema("u", family("f")), "m".repeat(32717)).get(get("z")));
    }

    void appends(Table table) throws Exception {
        for (long timestamp : new long[] {123, 456})
            show("at " + timestamp, () -> table.append(new Append(b("r")).add(new KeyValue(b("r"), F, Q, timestamp, b("x")))));
        show("twice in a row", () -> formatChanged(table.mutateRow(together(append("r", "q", "y"), append("r", "a", "1"), append("r", "q", "z")))));
        table.put(new Put(b("large")).addColumn(F, Q, new byte[5_000_000]));
        Object[] outcomes = batch(table, Stream.generate(() -> append("large", "q", "x")).limit(30).toArray(Row[]::new));
        show("a batch past one reply", () -> Stream.of(outcomes).map(result -> ((Result) result).value().length).distinct().count()
            + " results, " + table.get(get("large")).value().length + " bytes");
    }

    // Refusals

    /** HBase wraps around. */
    void overflow(Table table) throws Exception {
        for (long end : new long[] {Long.MIN_VALUE, Long.MAX_VALUE}) {
            byte[] row = b("r" + end);
            table.incrementColumnValue(row, F, Q, end);
            refused("one more", "64-bit", () -> table.incrementColumnValue(row, F, Q, Long.signum(end)));
            show("afterwards", () -> table.incrementColumnValue(row, F, Q, 0));
        }
    }

    public static class HomeMadeFilter extends FilterBase {
        @Override public byte[] toByteArray() { return new byte[0]; }
    }

    public static class HomeMadeComparator extends BinaryComparator {
        HomeMadeComparator() { super(Q); }
    }

    /** A fault that the client retried would end as RetriesExhaustedException, which is not of this class. */
    void refused(String step, String word, Action action) {
        show(step, () -> {
            try {
                action.run();
                return "accepted";
            } catch (DoNotRetryIOException e) {
                return e.getMessage().toLowerCase(Locale.ROOT).contains(word.toLowerCase(Locale.ROOT)) ? "refused by name" : e.getMessage();
            }
        });
    }

    void refusals(Table table) throws Exception {
        fill(table);
        refused("filter in a scan", "HomeMadeFilter", () -> scan(table, new Scan().setFilter(new HomeMadeFilter())));
        refused("filter in a list", "HomeMadeFilter", () -> table.get(get("r").setFilter(new FilterList(new KeyOnlyFilter(), new HomeMadeFilter()))));
        refused("comparator", "HomeMadeComparator", () -> table.get(get("r").setFilter(new RowFilter(CompareOperator.EQUAL, new HomeMadeComparator()))));
        refused("method", "ListReplicationPeers", admin::listReplicationPeers);
        refused("service", "HomeMadeService", () -> call(table, b("r"), method("HomeMadeService", "GetSum"), new Scan()));
        refused("time range of an increment", "time range", () -> table.increment(increment("r", "q", 1).setTimeRange(1, 2)));
        refused("time range of an append", "time range", () -> table.append(append("r", "q", "x").setTimeRange(1, 2)));
        refused("visibility label", "visibility", () ->
            table.put(put("r", "f:q=1").setCellVisibility(new org.apache.hadoop.hbase.security.visibility.CellVisibility("secret"))));
        show("rows afterwards", () -> scan(table, new Scan()).size());
    }

    // The aggregate service. Its messages are in hbase-endpoint, so they are declared again here.

    static FieldDescriptorProto bytesField(int number, FieldDescriptorProto.Label label) {
        return FieldDescriptorProto.newBuilder().setName("field" + number).setNumber(number).setLabel(label)
            .setType(FieldDescriptorProto.Type.TYPE_BYTES).build();
    }

    /** A request is an interpreter's class and a scan; a response is a list of parts and one more part. */
    static MethodDescriptor method(String service, String name) throws DescriptorValidationException {
        FieldDescriptorProto.Label optional = FieldDescriptorProto.Label.LABEL_OPTIONAL, repeated = FieldDescriptorProto.Label.LABEL_REPEATED;
        FileDescriptorProto file = FileDescriptorProto.newBuilder().setName("aggregate.proto").setPackage("hbase.pb")
            .addMessageType(DescriptorProto.newBuilder().setName("Request").addField(bytesField(1, optional)).addField(bytesField(2, optional)))
            .addMessageType(DescriptorProto.newBuilder().setName("Response").addField(bytesField(1, repeated)).addField(bytesField(2, optional)))
            .addService(ServiceDescriptorProto.newBuilder().setName(service)
                .addMethod(MethodDescriptorProto.newBuilder().setName(name).setInputType("Request").setOutputType("Response")))
            .build();
        return FileDescriptor.buildFrom(file, new FileDescriptor[0]).getServices().get(0).getMethods().get(0);
    }

    /** Calls the region that holds the row, and returns the parts of its response. */
    static List<byte[]> call(Table table, byte[] row, MethodDescriptor method, Scan scan) throws Exception {
        Descriptor in = method.getInputType(), out = method.getOutputType();
        Message request = DynamicMessage.newBuilder(in)
            .setField(in.findFieldByNumber(1), ByteString.copyFromUtf8("org.apache.hadoop.hbase.client.coprocessor.LongColumnInterpreter"))
            .setField(in.findFieldByNumber(2), ProtobufUtil.toScan(scan).toByteString()).build();
        Message response;
        try {
            response = table.coprocessorService(row).callBlockingMethod(method, null, request, DynamicMessage.getDefaultInstance(out));
        } catch (com.google.protobuf.ServiceException e) {
            throw e.getCause() instanceof IOException cause ? cause : e;
        }
        List<byte[]> parts = new ArrayList<>();
        for (Object part : (List<?>) response.getField(out.findFieldByNumber(1))) parts.add(((ByteString) part).toByteArray());
        if (response.hasField(out.findFieldByNumber(2))) parts.add(((ByteString) response.getField(out.findFieldByNumber(2))).toByteArray());
        return parts;
    }

    /** Prints what each region answers. Counts are 8 raw bytes, and other numbers are messages. */
    void aggregate(String step, Table table, String name, Scan scan) {
        show(step, () -> {
            List<String> answers = new ArrayList<>();
            for (RegionInfo region : admin.getRegions(table.getName())) {
                List<String> numbers = new ArrayList<>();
                for (byte[] part : call(table, region.getStartKey(), method("AggregateService", name), scan)) {
                    boolean isCount = name.equals("GetRowNum") || !numbers.isEmpty();
                    numbers.add("" + (isCount ? Bytes.toLong(part) : LongMsg.parseFrom(part).getLongMsg()));
                }
                answers.add(numbers.isEmpty() ? "none" : String.join("/", numbers));
            }
            return answers;
        });
    }

    void aggregates(Table table) throws Exception {
        fill(table);
        table.put(put("row-000-other", "f:other=text"));
        aggregate("rows", table, "GetRowNum", new Scan());
        aggregate("rows with the column", table, "GetRowNum", new Scan().addColumn(F, Q));
        for (String name : List.of("Sum", "Min", "Max", "Avg")) aggregate(name, table, "Get" + name, new Scan().addColumn(F, Q));
        aggregate("Sum of a range", table, "GetSum", new Scan().addColumn(F, Q).withStartRow(b("row-028")).withStopRow(b("row-032")));
        aggregate("rows by a filter", table, "GetRowNum",
            new Scan().addColumn(F, Q).setFilter(new ValueFilter(CompareOperator.GREATER, new LongComparator(44))));
    }
}
