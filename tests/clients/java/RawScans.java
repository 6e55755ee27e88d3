import org.apache.hadoop.hbase.client.*;

class RawScans extends Topic {
    static Scan raw() { return new Scan().setRaw(true).readAllVersions(); }

    void run() throws Exception {
        Table table = create(schema("raw", family("f").setMaxVersions(3), family("g")));
        table.put(put("r", "f:a@1=1", "f:a@2=2", "f:b@1=1", "g:x@1=1"));
        show("versions", () -> scan(table, raw()));
        table.delete(delete("r").addColumn(F, b("a"), 2).addColumns(F, b("b"), 5).addFamily(G, 6));
        show("tombstones", () -> scan(table, raw()));
        show("one family", () -> scan(table, raw().addFamily(G)));
        show("one column", () -> scan(table, raw().addColumn(F, b("a"))));
        show("not raw", () -> scan(table, new Scan().readAllVersions()));
    }
}
