import java.util.*;
import java.util.concurrent.*;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.PrefixFilter;

/** The asynchronous client, which finds regions and follows scans and procedures with code of its own. */
class Async extends Topic {
    void await(String step, Future<?> future) { show(step, () -> future.get(60, TimeUnit.SECONDS)); }

    void awaitEach(String step, List<? extends CompletableFuture<?>> futures) {
        show(step, () -> futures.stream().map(f -> f.handle((value, thrown) -> format(thrown == null ? value : thrown)).join()).toList());
    }

    void run() throws Exception {
        try (AsyncConnection async = ConnectionFactory.createAsyncConnection(connection.getConfiguration()).get()) {
            AsyncAdmin admin = async.getAdmin();
            TableName name = TableName.valueOf("async:t");
            await("create a namespace", admin.createNamespace(NamespaceDescriptor.create("async").build()));
            await("create", admin.createTable(schema("async:t", versioned("f", 2)).build(), keys("h", "p")));
            await("create twice", admin.createTable(schema("async:t", family("f")).build()));
            awaitEach("exists, enabled, available", List.of(admin.tableExists(name), admin.isTableEnabled(name), admin.isTableAvailable(name)));
            await("descriptor", admin.getDescriptor(name));
            await("names", admin.listTableNamesByNamespace("async"));
            await("regions", admin.getRegions(name));
            await("region of a row", async.getRegionLocator(name).getRegionLocation(b("k")));
            await("live servers", admin.getClusterMetrics().thenApply(metrics -> metrics.getLiveServerMetrics().size()));
            data(async, name);
            await("an absent table", async.getTable(TableName.valueOf("absent")).get(get("a")));
            await("flush", admin.flush(name));
            await("split", admin.split(name, b("k")));
            await("regions after the split", admin.getRegions(name));
            await("a row of the new region", async.getTable(name).get(get("k")));
            await("major compact", admin.majorCompact(name));
            await("add a family", admin.addColumnFamily(name, family("g").build()));
            await("snapshot", admin.snapshot("async", name));
            await("snapshots", admin.listSnapshots(Pattern.compile("async")).thenApply(List::size));
            await("delete the snapshot", admin.deleteSnapshot("async"));
            await("disable", admin.disableTable(name));
            await("delete", admin.deleteTable(name));
            await("exists after", admin.tableExists(name));
        }
    }

    void data(AsyncConnection async, TableName name) throws Exception {
        AsyncTable<AdvancedScanResultConsumer> table = async.getTable(name);
        await("put", table.put(put("a", "f:q@1=a", "f:r@1=b")));
        await("putAll", table.putAll(List.of(put("h", "f:q@1=h"), put("k", "f:q@1=k"), put("z", "f:q@1=z"), put("gone", "f:q@1=x"))));
        await("delete", table.delete(delete("gone")));
        await("get", table.get(get("a")));
        await("getAll", table.getAll(List.of(get("z"), get("gone"), get("h"))));
        await("existsAll", table.existsAll(List.of(get("z"), get("gone"))));
        await("increment", table.incrementColumnValue(b("n"), F, Q, 3));
        await("append", table.append(append("z", "q", "z")));
        await("checkAndMutate", table.checkAndMutate(CheckAndMutate.newBuilder(b("h")).ifEquals(F, Q, b("h")).build(increment("h", "n", 1))));
        awaitEach("a list of checkAndMutate", table.checkAndMutate(List.of(CheckAndMutate.newBuilder(b("a")).ifNotExists(F, Q).build(delete("a")),
            CheckAndMutate.newBuilder(b("b")).ifNotExists(F, Q).build(together(put("b", "f:q@1=b"))))));
        await("mutateRow", table.mutateRow(together(put("k", "f:r@1=r"), append("k", "q", "!"))));
        awaitEach("mixed failures", table.batch(List.of(get("a"), put("c", "absent:q=1"), increment("n", "q", 1), put("y", "f:q@1=y"))));
        await("an unknown family", table.get(get("a").addFamily(b("absent"))));
        await("scanAll", table.scanAll(new Scan().setCaching(2)));
        await("scanAll, reversed with a limit", table.scanAll(new Scan().setReversed(true).setLimit(4)));
        await("scanAll in batches", table.scanAll(new Scan().withStopRow(b("i")).setBatch(1).setMaxResultSize(1)));
        await("scanAll with a filter", table.scanAll(new Scan().setFilter(new PrefixFilter(b("k")))));
        show("a scanner closed early", () -> {
            try (ResultScanner scanner = table.getScanner(new Scan().setCaching(1))) {
                return scanner.next();
            }
        });
        try (AsyncBufferedMutator mutator = async.getBufferedMutator(name)) {
            List<CompletableFuture<Void>> written = mutator.mutate(List.of(put("d", "f:q@1=d"), put("e", "absent:q=1")));
            mutator.flush();
            awaitEach("buffered", written);
        }
        List<CompletableFuture<Long>> counts = new ArrayList<>();
        for (int i = 0; i < 200; i++) counts.add(table.incrementColumnValue(b("n"), F, b("many"), 1));
        show("200 increments in flight give different counts", () -> counts.stream().map(CompletableFuture::join).distinct().count());
    }
}
