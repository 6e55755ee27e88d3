import java.util.*;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;

class Namespaces extends Topic {
    void run() throws Exception {
        act("create", () -> admin.createNamespace(NamespaceDescriptor.create("shop").addConfiguration("owner", "me").build()));
        show("descriptor", () -> admin.getNamespaceDescriptor("shop"));
        act("modify", () -> admin.modifyNamespace(NamespaceDescriptor.create("shop").addConfiguration("city", "Oslo").build()));
        show("modified", () -> admin.getNamespaceDescriptor("shop"));
        show("names", () -> Stream.of(admin.listNamespaces()).filter(Set.of("default", "shop")::contains).sorted().toList());
        show("descriptors", () -> Stream.of(admin.listNamespaceDescriptors()).filter(n -> n.getName().equals("shop")).toList());
        Table table = create(schema("shop:my-orders_2.x", family("f")));
        table.put(put("r", "f:q=1"));
        show("read", () -> table.get(get("r")));
        show("table names", () -> admin.listTableNamesByNamespace("shop"));
        show("table descriptors", () -> admin.listTableDescriptorsByNamespace(b("shop")));
        show("tables by pattern", () -> admin.listTableNames(Pattern.compile("shop:.*")));

        act("create twice", () -> admin.createNamespace(NamespaceDescriptor.create("shop").build()));
        act("delete one with a table", () -> admin.deleteNamespace("shop"));
        act("delete default", () -> admin.deleteNamespace("default"));
        act("delete an absent one", () -> admin.deleteNamespace("absent"));
        act("modify an absent one", () -> admin.modifyNamespace(NamespaceDescriptor.create("absent").build()));
        show("describe an absent one", () -> admin.getNamespaceDescriptor("absent"));
        show("list an absent one", () -> admin.listTableNamesByNamespace("absent"));
        act("a table in an absent one", () -> create(schema("absent:t", family("f"))));

        admin.disableTable(table.getName());
        admin.deleteTable(table.getName());
        act("delete", () -> admin.deleteNamespace("shop"));
        show("deleted", () -> List.of(admin.listNamespaces()).contains("shop"));
    }
}
