import java.util.*;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;

/** Calls that carry many actions, and BufferedMutator. No two actions of a batch depend on their order. */
class Batches extends Topic {
    void run() throws Exception {
        Table table = create(schema("batches", versioned("f", 1)), "h", "p");
        act("a list of puts", () -> table.put(List.of(put("z", "f:q=z"), put("a", "f:q=a", "f:r=b"), put("k", "f:q=k"), put("text", "f:n=abc"))));
        show("a list of gets", () -> table.get(List.of(get("z"), get("absent"), get("a").addColumn(F, b("r")), get("k"), get("z"))));
        show("a list of exists", () -> table.exists(List.of(get("z"), get("absent"), get("a"), get("a").addColumn(F, b("x")))));
        show("an empty list", () -> table.get(List.of()));
        show("every kind of action", () -> batch(table, put("b", "f:q=b"), get("a"), delete("k"), increment("n", "n", 4), append("y", "q", "y"),
            together(put("c", "f:q=c"), increment("c", "n", 1)), together(put("d", "f:q=d")), get("z").setCheckExistenceOnly(true),
            CheckAndMutate.newBuilder(b("x")).ifNotExists(F, Q).build(put("x", "f:q=x"))));
        show("mixed failures", () -> batch(table, put("e", "f:q=e"), put("f", "absent:q=1"), get("a").addFamily(b("absent")), get("z"),
            delete("b").addFamily(b("absent")), put("i", "f:q=i"), together(put("j", "f:q=j"), put("j", "absent:q=1"))));
        show("a bad counter among good ones", () -> batch(table, increment("text", "n", 1), increment("n", "n", 1)));
        act("what a batch throws", () -> table.batch(List.of(put("l", "f:q=l"), put("m", "absent:q=1"), put("w", "absent:q=1")), new Object[3]));
        show("gets with a failure", () -> table.get(List.of(get("a"), get("z").addFamily(b("absent")))));
        act("a list of deletes", () -> table.delete(new ArrayList<>(List.of(delete("z"), delete("absent"), delete("a").addColumns(F, Q)))));
        show("increments of one counter", () -> {
            batch(table, increment("n", "n", 10), increment("n", "n", 20), increment("n", "n", 30));
            return table.get(get("n"));
        });
        show("rows", () -> scan(table, new Scan()));

        List<String> refused = Collections.synchronizedList(new ArrayList<>());
        BufferedMutatorParams params = new BufferedMutatorParams(table.getName()).writeBufferSize(64 << 10)
            .listener((failure, mutator) -> refused.add(format(failure.getRow(0).getRow()) + " " + format(failure)));
        try (BufferedMutator mutator = connection.getBufferedMutator(params)) {
            for (int i = 0; i < 3000; i++) mutator.mutate(put((char) ('a' + i % 26) + "-" + i, "f:buffered=" + i));
            mutator.flush();
            mutator.mutate(List.of(delete("a-0"), put("bad", "absent:q=1"), increment("n", "n", 100)));
        }
        show("buffered rows", () -> scan(table, new Scan().addColumn(F, b("buffered"))).size());
        show("buffered values", () -> table.get(List.of(get("a-0"), get("j-2999"), get("n"))));
        show("buffered failures", () -> refused);
    }
}
