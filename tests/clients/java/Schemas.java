import java.util.*;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.regionserver.BloomType;

/** Making and changing tables, and reading their descriptors back. */
class Schemas extends Topic {
    void run() throws Exception {
        TableName name = TableName.valueOf("schema");
        show("exists before", () -> admin.tableExists(name));
        TableDescriptorBuilder schema = schema("schema", family("f"),
            family("g").setMaxVersions(5).setMinVersions(2).setTimeToLive(86400).setKeepDeletedCells(KeepDeletedCells.TRUE)
                .setCompressionType(Compression.Algorithm.GZ).setBloomFilterType(BloomType.ROWCOL).setBlocksize(8192)
                .setBlockCacheEnabled(false).setInMemory(true).setDataBlockEncoding(DataBlockEncoding.FAST_DIFF)
                .setScope(1).setValue("owner", "a b=c").setConfiguration("some.setting", "7"))
            .setDurability(Durability.ASYNC_WAL).setMaxFileSize(1L << 30).setMemStoreFlushSize(1L << 26).setValue("purpose", "tour");
        Table table = create(schema, "m");
        show("exists, enabled, disabled, available", () -> state(name));
        show("descriptor", () -> admin.getDescriptor(name));
        show("the table's own descriptor is the same", () -> table.getDescriptor().equals(admin.getDescriptor(name)));
        show("families equal those sent", () -> Arrays.equals(admin.getDescriptor(name).getColumnFamilies(), schema.build().getColumnFamilies()));
        show("family configuration", () -> admin.getDescriptor(name).getColumnFamily(G).getConfiguration());
        show("names by pattern", () -> admin.listTableNames(Pattern.compile("sch.*")));
        show("a pattern must match the whole name", () -> admin.listTableNames(Pattern.compile("chem")));
        show("descriptors by pattern", () -> admin.listTableDescriptors(Pattern.compile("sch.*")).size());
        show("descriptors by name", () -> admin.listTableDescriptors(List.of(name, TableName.valueOf("absent"))).size());
        show("among all names", () -> List.of(admin.listTableNames()).contains(name));

        table.put(put("r", "f:q=1", "g:q=2"));
        act("add a family", () -> admin.addColumnFamily(name, family("h").setMaxVersions(2).build()));
        act("write to it", () -> table.put(put("r", "h:q@1=a", "h:q@2=b", "h:q@3=c")));
        show("read it", () -> table.get(get("r").readAllVersions()));
        act("change a family", () -> admin.modifyColumnFamily(name, family("g").setMaxVersions(4).build()));
        show("what the change left out is reset", () -> admin.getDescriptor(name).getColumnFamily(G));
        act("delete a family", () -> admin.deleteColumnFamily(name, b("h")));
        show("its cells are gone", () -> table.get(get("r")));
        act("replace the descriptor", () -> admin.modifyTable(schema("schema", family("f"), family("i")).setReadOnly(true).build()));
        show("the new descriptor", () -> admin.getDescriptor(name));
        show("the kept family's cells", () -> table.get(get("r")));
        act("write to a read-only table", () -> table.put(put("r", "f:q=2")));

        act("disable", () -> admin.disableTable(name));
        show("disabled", () -> state(name));
        act("change it while disabled", () -> admin.modifyTable(schema("schema", family("f")).build()));
        act("enable", () -> admin.enableTable(name));
        show("enabled", () -> List.of(state(name), table.get(get("r"))));
        for (boolean keepSplits : List.of(true, false)) {
            table.put(put("r", "f:q=3"));
            admin.disableTable(name);
            act("truncate, keeping splits " + keepSplits, () -> admin.truncateTable(name, keepSplits));
            show("truncated", () -> List.of(state(name), admin.getRegions(name), scan(table, new Scan())));
        }
        admin.disableTable(name);
        act("delete", () -> admin.deleteTable(name));
        show("exists after", () -> admin.tableExists(name));
        show("read a deleted table", () -> table.get(get("r")));
    }

    List<Boolean> state(TableName name) throws Exception {
        return List.of(admin.tableExists(name), admin.isTableEnabled(name), admin.isTableDisabled(name), admin.isTableAvailable(name));
    }
}
