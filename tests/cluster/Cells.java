import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Prints a table's cells as the Java client sees them, and then puts one cell.
 *
 *   Cells HOST:PORT TABLE ROW FAMILY QUALIFIER VALUE
 */
public class Cells {
    public static void main(String[] args) throws Exception {
        var conf = HBaseConfiguration.create();
        conf.set("hbase.client.registry.impl", "org.apache.hadoop.hbase.client.RpcConnectionRegistry");
        conf.set("hbase.client.bootstrap.servers", args[0]);
        try (Connection connection = ConnectionFactory.createConnection(conf);
             Table table = connection.getTable(TableName.valueOf(args[1]))) {
            for (Result row : table.getScanner(new Scan()))
                for (Cell cell : row.rawCells())
                    System.out.printf("%s %s:%s [%s]%n", Bytes.toStringBinary(row.getRow()),
                        Bytes.toStringBinary(CellUtil.cloneFamily(cell)),
                        Bytes.toStringBinary(CellUtil.cloneQualifier(cell)),
                        Bytes.toStringBinary(CellUtil.cloneValue(cell)));
            table.put(new Put(Bytes.toBytes(args[2]))
                .addColumn(Bytes.toBytes(args[3]), Bytes.toBytes(args[4]), Bytes.toBytesBinary(args[5])));
        }
    }
}
