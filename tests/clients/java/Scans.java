import java.util.*;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.*;

@SuppressWarnings("deprecation")
class Scans extends Topic {
    Table table;

    void keysOf(String step, Scan scan) { show(step, () -> rowKeys(table, scan)); }
    void cellsOf(String step, Scan scan) { show(step, () -> scan(table, scan)); }
    static Scan range(String start, String stop) { return new Scan().withStartRow(b(start)).withStopRow(b(stop)); }
    static Scan row(String key) { return new Scan().withStartRow(b(key)).withStopRow(b(key), true); }

    void run() throws Exception {
        // The region from "e" to "f" is empty, and the rows "c" and "g" begin theirs.
        table = create(schema("scans", family("f").setMaxVersions(3), family("g").setMaxVersions(3), family("h")), "c", "e", "f", "g");
        for (String key : List.of("\\x00", "a", "b", "b\\x00", "b\\xFF", "c", "d", "f1", "g", "h", "\\xFF\\xFF"))
            table.put(put(key, "f:a@1=1", "f:a@2=2", "f:a@3=3", "f:b@2=b", "f:c@3=c", "g:x@1=x", "g:y@4=y"));
        bounds();
        selections();
        pieces();
        lifeCycle();
    }

    void bounds() {
        keysOf("all", new Scan());
        keysOf("reversed", new Scan().setReversed(true));
        for (String[] ends : new String[][] {{"b", "g"}, {"c", "d"}, {"c", "c"}, {"bb", "e5"}, {"", "c"}, {"g", ""}})
            for (int included = 0; included < 4; included++) {
                boolean low = included / 2 == 1, high = included % 2 == 1;
                String name = (low ? "[" : "(") + ends[0] + "," + ends[1] + (high ? "]" : ")");
                keysOf(name, new Scan().withStartRow(b(ends[0]), low).withStopRow(b(ends[1]), high));
                keysOf(name + " reversed", new Scan().withStartRow(b(ends[1]), high).withStopRow(b(ends[0]), low).setReversed(true));
            }
        keysOf("start after stop", range("d", "b"));
        keysOf("the older setters, with equal bounds", new Scan().setStartRow(b("d")).setStopRow(b("d")));
        keysOf("from a get", new Scan(get("d")));
        keysOf("prefix", new Scan().setStartStopRowForPrefixScan(b("b")));
        keysOf("prefix of 0xFF", new Scan().setStartStopRowForPrefixScan(b("\\xFF")));
        for (int n : new int[] {1, 2, 5, 6, 100}) {
            keysOf("limit " + n, new Scan().setLimit(n));
            keysOf("limit " + n + " reversed, caching 2", new Scan().setLimit(n).setCaching(2).setReversed(true));
            keysOf("caching " + n, new Scan().setCaching(n));
        }
        for (Scan.ReadType type : Scan.ReadType.values()) keysOf("read type " + type, range("b", "g").setReadType(type));
        for (IsolationLevel level : IsolationLevel.values()) keysOf(level.name(), range("b", "g").setIsolationLevel(level));
        keysOf("small", range("b", "g").setSmall(true));
        keysOf("prefetched", new Scan().setAsyncPrefetch(true).setCaching(3));
    }

    void selections() throws Exception {
        cellsOf("a family", range("c", "e").addFamily(G));
        cellsOf("an empty family", new Scan().addFamily(b("h")));
        cellsOf("columns", range("c", "e").addColumn(F, b("b")).addColumn(G, b("y")).addColumn(G, b("absent")));
        cellsOf("all versions", row("c").readAllVersions());
        cellsOf("two versions, reversed", range("d", "b\\xFF").readVersions(2).setReversed(true));
        cellsOf("time range", row("c").setTimeRange(1, 3).readAllVersions());
        cellsOf("timestamp", row("c").setTimestamp(1));
        cellsOf("family time ranges", row("c").setColumnFamilyTimeRange(F, 1, 3).setColumnFamilyTimeRange(G, 4, 5));
        cellsOf("a family's time range overrides the scan's", row("c").setTimeRange(3, 9).setColumnFamilyTimeRange(G, 0, 2));
        cellsOf("store limit", range("c", "e").setMaxResultsPerColumnFamily(1));
        cellsOf("store offset", range("c", "e").setRowOffsetPerColumnFamily(2));
        cellsOf("store limit and offset count versions", row("c").readAllVersions().setMaxResultsPerColumnFamily(2).setRowOffsetPerColumnFamily(1));
        cellsOf("store offset past the end", new Scan().setRowOffsetPerColumnFamily(9));
    }

    void pieces() {
        for (int size : new int[] {1, 2, 5}) cellsOf("batch " + size, range("c", "g").setBatch(size).setCaching(2));
        cellsOf("batch, reversed", range("d", "b\\xFF").setBatch(3).setReversed(true));
        cellsOf("batch with versions", row("c").setBatch(2).readAllVersions());
        cellsOf("a limit counts rows, not batches", range("b\\xFF", "").setBatch(2).setLimit(2));
        cellsOf("a tiny result size leaves rows whole", range("b\\xFF", "e").setMaxResultSize(1));
        cellsOf("a tiny result size leaves batches whole", range("c", "e").setMaxResultSize(1).setBatch(3));
        cellsOf("a tiny result size with a limit", range("b\\xFF", "").setMaxResultSize(1).setLimit(2));
        cellsOf("partial results", range("b\\xFF", "d").setMaxResultSize(1).setAllowPartialResults(true));
        cellsOf("partial results, reversed", range("c", "b\\x00").setMaxResultSize(1).setAllowPartialResults(true).setReversed(true));
        cellsOf("partial results with room", range("c", "e").setAllowPartialResults(true));
        cellsOf("a filter of rows keeps them whole", row("c").setMaxResultSize(1).setAllowPartialResults(true)
            .setFilter(new SingleColumnValueFilter(G, b("y"), CompareOperator.EQUAL, b("y"))));
        show("pieces before the last are flagged", () ->
            scan(table, row("c").setBatch(2)).stream().limit(2).map(Result::mayHaveMoreCellsInRow).toList());
        show("with cursors", () ->
            scan(table, new Scan().setNeedCursorResult(true)).stream().filter(r -> !r.isCursor()).map(Result::getRow).toList());
    }

    void lifeCycle() throws Exception {
        try (ResultScanner scanner = table.getScanner(new Scan().setCaching(1))) {
            show("the first two", () -> scanner.next(2).length);
            show("renew the lease", scanner::renewLease);
            table.put(put("b", "h:late@1=v"));
            show("a scanner does not see later writes", scanner::next);
        }
        try (ResultScanner scanner = table.getScanner(new Scan().setScanMetricsEnabled(true))) {
            show("more than there are", () -> scanner.next(100).length);
            show("past the end", scanner::next);
            show("regions visited", () -> scanner.getScanMetrics().countOfRegions.get());
        }
        Put wide = new Put(b("wide"));
        for (int i = 0; i < 3000; i++) wide.addColumn(b("h"), b("c" + i), 1, new byte[1000]);
        table.put(wide);
        show("a row larger than a reply", () -> scan(table, range("h", "x")).stream().map(Result::size).toList());
    }
}
