// Prints the cells that the Java client scans in table t, and the seconds that a second scan took.
//
//   Sweep HOST:PORT
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;

public class Sweep {
    static long count(Table table) throws Exception {
        long cells = 0;
        try (ResultScanner scanner = table.getScanner(new Scan())) {
            for (Result row : scanner) cells += row.size();
        }
        return cells;
    }

    public static void main(String[] args) throws Exception {
        try (Connection connection = ConnectionFactory.createConnection(Clients.configuration(args[0]));
             Table table = connection.getTable(TableName.valueOf("t"))) {
            count(table);
            long start = System.nanoTime(), cells = count(table);
            System.out.println(cells + " " + (System.nanoTime() - start) / 1e9);
        }
    }
}
