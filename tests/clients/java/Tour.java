import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.OutputStream;
import java.io.PrintStream;
import java.util.*;
import java.util.concurrent.*;
import org.apache.hadoop.hbase.client.*;

/**
 * Uses the whole of HBase's Java client, and prints what each call gave. The text is the same on
 * every run against an empty server, and tour.txt holds what HBase 2.6.4 makes it print.
 *
 *   Tour HOST:PORT [TOPIC...]
 *
 * The topics have tables of their own and run side by side, as HBase takes a second for each change
 * of schema. TOUR_TRACE=1 adds the messages of exceptions, which differ between servers.
 */
public class Tour {
    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            System.err.println("usage: Tour HOST:PORT [TOPIC...]");
            System.exit(2);
        }
        List<String> wanted = List.of(args).subList(1, args.length);
        List<Topic> topics = List.of(new Schemas(), new Namespaces(), new Snapshots(), new Regions(), new Writes(),
            new Conditions(), new Batches(), new Scans(), new Filters(), new Mistakes(), new Async());
        PrintStream out = new PrintStream(System.out, true, UTF_8);
        try (Connection connection = Clients.connect(args[0])) {
            // The client prints a stack trace for every refused scan, the expected ones too.
            System.setErr(new PrintStream(OutputStream.nullOutputStream()));
            ExecutorService pool = Executors.newCachedThreadPool();
            List<Future<String>> texts = new ArrayList<>();
            for (Topic topic : topics)
                if (wanted.isEmpty() || wanted.contains(topic.name())) texts.add(pool.submit(() -> topic.text(connection)));
            for (Future<String> text : texts) out.print(text.get());
            // Alone: what a raw scan finds may depend on the flushes that other topics cause.
            Topic raw = new RawScans();
            if (wanted.isEmpty() || wanted.contains(raw.name())) out.print(raw.text(connection));
        }
        System.exit(0);
    }
}
