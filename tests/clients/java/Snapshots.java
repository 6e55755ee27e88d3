import java.util.*;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;

class Snapshots extends Topic {
    void run() throws Exception {
        Table table = create(schema("original", family("f").setMaxVersions(3)), "m");
        TableName name = table.getName(), copy = TableName.valueOf("copy");
        table.put(List.of(put("a", "f:q@1=old", "f:q@2=new"), put("z", "f:q@1=last")));
        act("take", () -> admin.snapshot("before", name));
        table.put(put("b", "f:q@1=later"));
        table.delete(delete("a"));
        show("list", this::list);
        act("take twice", () -> admin.snapshot("before", name));
        act("take of an absent table", () -> admin.snapshot("nothing", TableName.valueOf("absent")));
        act("clone", () -> admin.cloneSnapshot("before", copy));
        show("the clone's rows", () -> scan(connection.getTable(copy), new Scan().readAllVersions()));
        show("the clone's schema and regions", () -> List.of(admin.getDescriptor(copy), admin.getRegions(copy)));
        act("clone onto a table", () -> admin.cloneSnapshot("before", copy));
        act("clone an absent one", () -> admin.cloneSnapshot("absent", TableName.valueOf("other")));
        act("restore an enabled table", () -> admin.restoreSnapshot("before"));
        act("restore an absent one", () -> admin.restoreSnapshot("absent"));
        admin.disableTable(name);
        act("restore, with a failsafe snapshot", () -> admin.restoreSnapshot("before", true));
        show("still disabled", () -> admin.isTableDisabled(name));
        admin.enableTable(name);
        show("restored rows", () -> scan(table, new Scan().readAllVersions()));
        show("the failsafe is gone", this::list);
        act("delete", () -> admin.deleteSnapshot("before"));
        act("delete twice", () -> admin.deleteSnapshot("before"));
        show("list after", this::list);
        show("the clone outlives it", () -> rowKeys(connection.getTable(copy), new Scan()));
    }

    List<String> list() throws Exception {
        return admin.listSnapshots(Pattern.compile("before|hbase-failsafe.*")).stream()
            .map(s -> s.getName() + " of " + s.getTableName() + ", dated " + (s.getCreationTime() > LAST_GIVEN_TIMESTAMP)).toList();
    }
}
