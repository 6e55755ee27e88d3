// Times HBase's Java client against any server that speaks its RPC: HBase itself, or `cellfs serve`.
//
//   Load HOST:PORT [ROWS [SECONDS [THREADS [SERVER_PID]]]]   (200000 5 4); server.sh runs it
//
// Rows have ten cells of 100 bytes of words, under scattered keys. Every answer is checked.
// A timed workload first warms up for as long as it then runs. With SERVER_PID, each line also
// gives the server's CPU time per operation: on a small machine the client can be the bottleneck.
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.*;
import org.apache.hadoop.hbase.util.Bytes;

public class Load {
    interface Op { void run(Table table, SplittableRandom random) throws Exception; }
    interface Job { long run() throws Exception; }

    static final TableName NAME = TableName.valueOf("load");
    static final byte[] F = Bytes.toBytes("f");
    static final String[] WORDS = new SplittableRandom(1).longs(2000, 1000, 1L << 36)
        .mapToObj(n -> Long.toString(n, 36)).toArray(String[]::new);
    static Connection connection;
    static int rows, seconds, threads;
    static String serverPid;

    static byte[] key(long n) { return Bytes.toBytes("user" + Long.toUnsignedString(n * 0x9E3779B97F4A7C15L)); }
    static byte[] field(int n) { return Bytes.toBytes("field" + n); }

    static byte[] value(SplittableRandom random) {
        StringBuilder text = new StringBuilder();
        while (text.length() < 100) text.append(WORDS[random.nextInt(WORDS.length)]).append(' ');
        return Bytes.toBytes(text.substring(0, 100));
    }

    static void require(boolean holds, String what) {
        if (!holds) throw new IllegalStateException("wrong answer: " + what);
    }

    static long serverMicros() throws Exception {
        if (serverPid == null) return 0;
        String[] stat = Files.readString(Path.of("/proc", serverPid, "stat")).replaceFirst(".*\\) ", "").split(" ");
        return (Long.parseLong(stat[11]) + Long.parseLong(stat[12])) * 10_000;
    }

    static void report(String name, Job job) throws Exception {
        long cpu = serverMicros(), start = System.nanoTime(), ops = job.run();
        System.out.printf(Locale.ROOT, "%s ops/s=%.0f server_us/op=%.2f%n", name,
            ops * 1e9 / (System.nanoTime() - start), (double) (serverMicros() - cpu) / ops);
    }

    static long repeat(Op op) throws Exception {
        long end = System.nanoTime() + seconds * 1_000_000_000L, total = 0;
        Callable<Long> worker = () -> {
            SplittableRandom random = new SplittableRandom();
            long done = 0;
            try (Table table = connection.getTable(NAME)) {
                for (; System.nanoTime() < end; done++) op.run(table, random);
            }
            return done;
        };
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        try {
            for (Future<Long> done : pool.invokeAll(Collections.nCopies(threads, worker))) total += done.get();
        } finally {
            pool.shutdown();
        }
        return total;
    }

    static void timed(String name, Op op) throws Exception {
        repeat(op);
        report(name, () -> repeat(op));
    }

    static long count(Table table, Scan scan) throws Exception {
        long found = 0;
        try (ResultScanner scanner = table.getScanner(scan)) {
            while (scanner.next() != null) found++;
        }
        return found;
    }

    static void sweep(String name, Filter filter, long expected) throws Exception {
        Job job = () -> {
            try (Table table = connection.getTable(NAME)) {
                require(count(table, new Scan().setFilter(filter)) == expected, name);
            }
            return rows;
        };
        job.run();
        report(name, job);
    }

    static long load() throws Exception {
        SplittableRandom random = new SplittableRandom(2);
        try (BufferedMutator mutator = connection.getBufferedMutator(NAME)) {
            for (int n = 0; n < rows; n++) {
                Put put = new Put(key(n));
                for (int i = 0; i < 10; i++) put.addColumn(F, field(i), value(random));
                mutator.mutate(put);
            }
        }
        return rows;
    }

    public static void main(String[] args) throws Exception {
        rows = args.length > 1 ? Integer.parseInt(args[1]) : 200_000;
        seconds = args.length > 2 ? Integer.parseInt(args[2]) : 5;
        threads = args.length > 3 ? Integer.parseInt(args[3]) : 4;
        serverPid = args.length > 4 ? args[4] : null;
        Configuration conf = Clients.configuration(args[0]);
        try (Connection opened = ConnectionFactory.createConnection(conf); Admin admin = opened.getAdmin()) {
            connection = opened;
            if (admin.tableExists(NAME)) {
                admin.disableTable(NAME);
                admin.deleteTable(NAME);
            }
            admin.createTable(TableDescriptorBuilder.newBuilder(NAME).setColumnFamily(ColumnFamilyDescriptorBuilder.of(F)).build());
            report("load", Load::load);
            admin.flush(NAME);
            sweep("count", new FilterList(new FirstKeyOnlyFilter(), new KeyOnlyFilter()), rows);
            sweep("filter", new SingleColumnValueFilter(F, field(7), CompareOperator.EQUAL, Bytes.toBytes("absent")), 0);
            sweep("scan-all", null, rows);
            timed("get", (table, random) -> require(table.get(new Get(key(random.nextInt(rows)))).size() == 10, "get"));
            timed("scan-50", (table, random) ->
                require(count(table, new Scan().withStartRow(key(random.nextInt(rows))).setLimit(50)) > 0, "scan-50"));
            timed("put", (table, random) ->
                table.put(new Put(key(random.nextInt(rows))).addColumn(F, field(random.nextInt(10)), value(random))));
            timed("increment", (table, random) ->
                require(table.incrementColumnValue(Bytes.toBytes("counter"), F, field(0), 1) > 0, "increment"));
        }
    }
}
