import java.util.*;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.*;
import org.apache.hadoop.hbase.io.TimeRange;

/** Every form of checkAndMutate, and mutateRow. */
@SuppressWarnings("deprecation")
class Conditions extends Topic {
    Table table;

    static CheckAndMutate.Builder on(String row) { return CheckAndMutate.newBuilder(b(row)); }

    static Filter holds(String qualifier, String value) {
        return new SingleColumnValueFilter(F, b(qualifier), CompareOperator.EQUAL, b(value));
    }

    void check(String step, CheckAndMutate change) {
        show(step, () -> List.of(table.checkAndMutate(change), table.get(new Get(change.getRow()))));
    }

    boolean passes(CheckAndMutate.Builder condition) throws Exception {
        return table.checkAndMutate(condition.build(put("r", "g:mark=x"))).isSuccess();
    }

    void run() throws Exception {
        table = create(schema("conditions", versioned("f", 3), versioned("g", 1)), "m");
        table.put(put("r", "f:q@10=5", "f:q@5=3", "f:empty@10=", "f:other@10=x"));
        for (CompareOperator operator : EnumSet.complementOf(EnumSet.of(CompareOperator.NO_OP)))
            show(operator + " 4, 5 and 6 against 5, and 4 against nothing", () -> List.of(
                passes(on("r").ifMatches(F, Q, operator, b("4"))), passes(on("r").ifMatches(F, Q, operator, b("5"))),
                passes(on("r").ifMatches(F, Q, operator, b("6"))), passes(on("r").ifMatches(F, b("absent"), operator, b("4")))));
        for (String column : List.of("q", "empty", "absent"))
            show("absence and emptiness of " + column, () -> List.of(passes(on("r").ifNotExists(F, b(column))),
                passes(on("r").ifEquals(F, b(column), b(""))), passes(on("r").ifMatches(F, b(column), CompareOperator.NOT_EQUAL, b("")))));
        show("within a time range", () -> List.of(passes(on("r").ifEquals(F, Q, b("3")).timeRange(TimeRange.between(0, 10))),
            passes(on("r").ifEquals(F, Q, b("5")).timeRange(TimeRange.at(5))), passes(on("r").ifNotExists(F, Q).timeRange(TimeRange.from(11)))));
        show("by a filter", () -> List.of(passes(on("r").ifMatches(holds("q", "5"))), passes(on("r").ifMatches(holds("q", "3"))),
            passes(on("r").ifMatches(holds("absent", "3")))));
        show("by a list of filters", () -> List.of(passes(on("r").ifMatches(new FilterList(holds("q", "5"), holds("other", "x")))),
            passes(on("r").ifMatches(new FilterList(holds("q", "5"), holds("other", "y"))))));
        show("by a filter within a time range", () -> passes(on("r").ifMatches(holds("q", "3")).timeRange(TimeRange.until(10))));
        check("a filter on an absent row", on("none").ifMatches(holds("q", "5")).build(put("none", "f:q=1")));

        for (String expected : List.of("wrong", "v")) {
            table.put(put("s", "f:q=v", "f:gone=1", "f:gone2=2"));
            CheckAndMutate.Builder condition = on("s").ifEquals(F, Q, b(expected));
            check("put if " + expected, condition.build(put("s", "f:put=1")));
            check("delete if " + expected, condition.build(delete("s").addColumns(F, b("gone"))));
            check("increment if " + expected, condition.build(increment("s", "n", 2)));
            check("append if " + expected, condition.build(append("s", "log", "a")));
            check("all four if " + expected, condition.build(together(put("s", "g:put=2"), delete("s").addColumns(F, b("gone2")),
                increment("s", "n", 3), append("s", "log", "b"))));
        }

        byte[] row = b("old");
        show("checkAndPut", () -> List.of(table.checkAndPut(row, F, Q, null, put("old", "f:q=1")), table.checkAndPut(row, F, Q, null, put("old", "f:q=2"))));
        show("thenPut", () -> table.checkAndMutate(row, F).qualifier(Q).ifEquals(b("1")).thenPut(put("old", "f:q=3")));
        show("thenMutate", () -> table.checkAndMutate(row, holds("q", "3")).thenMutate(together(put("old", "f:a=1"), put("old", "g:b=2"))));
        show("thenDelete", () -> table.checkAndMutate(row, F).ifNotExists().thenDelete(delete("old").addFamily(G)));
        show("checkAndDelete", () -> table.checkAndDelete(row, F, Q, b("3"), delete("old").addColumns(F, b("a"))));
        show("after the older forms", () -> table.get(get("old")));

        show("a list, over two regions", () -> table.checkAndMutate(List.of(on("a").ifNotExists(F, Q).build(put("a", "f:q=1")),
            on("r").ifNotExists(F, Q).build(delete("r")), on("b").ifNotExists(F, Q).build(increment("b", "n", 1)),
            on("y").ifNotExists(F, Q).build(together(put("y", "f:q=1"), append("y", "log", "a"))),
            on("z").ifEquals(F, Q, b("no")).build(together(put("z", "f:q=1"))))));
        show("after the list", () -> table.get(List.of(get("a"), get("b"), get("y"), get("z"))));

        table.put(put("row", "f:a=1", "f:b=2"));
        show("mutateRow", () -> formatChanged(table.mutateRow(together(delete("row").addColumns(F, b("a")), put("row", "f:c=3", "g:d=4")))));
        show("mutateRow with results", () ->
            formatChanged(table.mutateRow(together(put("row", "f:e=5"), increment("row", "n", 1), append("row", "b", "+")))));
        show("mutateRow with an unknown family", () -> table.mutateRow(together(put("row", "f:never=1"), put("row", "absent:q=1"))));
        show("mutateRow with a bad counter", () -> table.mutateRow(together(put("row", "f:never=1"), increment("row", "c", 1))));
        show("after mutateRow", () -> table.get(get("row")));
    }
}
