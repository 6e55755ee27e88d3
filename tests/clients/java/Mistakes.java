import java.util.*;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.*;

/** The exception that each kind of mistake brings. Those about namespaces and snapshots are with their topics. */
class Mistakes extends Topic {
    void run() throws Exception {
        Table table = create(schema("mistakes", family("f")));
        TableName name = table.getName(), absent = TableName.valueOf("absent");
        byte[] unknown = b("unknown");
        table.put(put("r", "f:q=abc"));

        use("an absent table", connection.getTable(absent));
        show("describe an absent table", () -> admin.getDescriptor(absent));
        show("is an absent table enabled", () -> admin.isTableEnabled(absent));
        show("regions of an absent table", () -> admin.getRegions(absent));
        act("enable an absent table", () -> admin.enableTable(absent));
        act("disable an absent table", () -> admin.disableTable(absent));
        act("delete an absent table", () -> admin.deleteTable(absent));
        act("truncate an absent table", () -> admin.truncateTable(absent, false));
        act("modify an absent table", () -> admin.modifyTable(schema("absent", family("f")).build()));
        act("add a family to an absent table", () -> admin.addColumnFamily(absent, family("g").build()));
        act("flush an absent table", () -> admin.flush(absent));
        act("compact an absent table", () -> admin.compact(absent));

        show("get an unknown family", () -> table.get(get("r").addFamily(unknown)));
        show("scan an unknown family", () -> scan(table, new Scan().addColumn(unknown, Q)));
        act("put to an unknown family", () -> table.put(put("r", "f:never=1", "unknown:q=1")));
        act("delete an unknown family", () -> table.delete(delete("r").addFamily(unknown)));
        show("increment in an unknown family", () -> table.incrementColumnValue(b("r"), unknown, Q, 1));
        show("append in an unknown family", () -> table.append(new Append(b("r")).addColumn(unknown, Q, Q)));
        show("a condition on an unknown family", () ->
            table.checkAndMutate(CheckAndMutate.newBuilder(b("r")).ifNotExists(unknown, Q).build(put("r", "f:never=1"))));
        show("increment three bytes", () -> table.increment(increment("r", "never", 1).addColumn(F, Q, 1)));
        show("batch with a filter of rows", () -> scan(table, new Scan().setFilter(new PageFilter(1)).setBatch(1)));
        act("a cell over 10 MiB", () -> table.put(new Put(b("r")).addColumn(F, Q, new byte[11 << 20])));
        show("none of them wrote", () -> scan(table, new Scan()));

        act("create twice", () -> create(schema("mistakes", family("f"))));
        act("create without a family", () -> create(schema("mistakes2")));
        act("create with more minimum versions than versions", () -> create(schema("mistakes2", family("f").setTimeToLive(9).setMinVersions(2))));
        act("create with a TTL of 0", () -> create(schema("mistakes2", family("f").setTimeToLive(0))));
        show("none of them made a table", () -> admin.tableExists(TableName.valueOf("mistakes2")));
        act("add a family twice", () -> admin.addColumnFamily(name, family("f").build()));
        act("modify an unknown family", () -> admin.modifyColumnFamily(name, family("unknown").build()));
        act("drop an unknown family", () -> admin.deleteColumnFamily(name, unknown));
        act("drop the only family", () -> admin.deleteColumnFamily(name, F));
        act("enable twice", () -> admin.enableTable(name));
        act("delete an enabled table", () -> admin.deleteTable(name));
        act("truncate an enabled table", () -> admin.truncateTable(name, true));

        admin.disableTable(name);
        act("disable twice", () -> admin.disableTable(name));
        act("flush a disabled table", () -> admin.flush(name));
        use("a disabled table", table);
    }

    void use(String what, Table table) {
        show("get from " + what, () -> table.get(get("r")));
        act("put to " + what, () -> table.put(put("r", "f:q=1")));
        show("scan " + what, () -> scan(table, new Scan()));
    }
}
