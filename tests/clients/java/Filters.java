import java.math.BigDecimal;
import java.util.*;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.*;
import org.apache.hadoop.hbase.filter.MultiRowRangeFilter.RowRange;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.Pair;

/** Every filter and comparator that the client can serialize. The files in tests/cases go deeper into those with a text form. */
@SuppressWarnings("deprecation")
class Filters extends Topic {
    static final CompareOperator EQUAL = CompareOperator.EQUAL, NOT_EQUAL = CompareOperator.NOT_EQUAL, LESS = CompareOperator.LESS;
    static final Set<CompareOperator> OPERATORS = EnumSet.complementOf(EnumSet.of(CompareOperator.NO_OP));
    static final byte[] NAME = b("name"), AGE = b("age");
    Table table;

    static Scan people() { return new Scan().withStartRow(b("a")).withStopRow(b("d")); }
    static BinaryComparator binary(String text) { return new BinaryComparator(b(text)); }
    static Filter any(Filter... filters) { return new FilterList(FilterList.Operator.MUST_PASS_ONE, filters); }

    void cells(String step, Filter filter) { show(step, () -> scan(table, people().setFilter(filter))); }
    void versions(String step, Filter filter) { show(step, () -> scan(table, people().readAllVersions().setFilter(filter))); }

    void rows(String step, Filter filter) {
        show(step, () -> rowKeys(table, people().setFilter(filter)));
    }

    void bothWays(String step, Filter filter) {
        rows(step, filter);
        show(step + ", reversed", () -> rowKeys(table, new Scan().withStartRow(b("d")).setReversed(true).setFilter(filter)));
    }

    /** Prints the qualifiers of the row's cells that pass. */
    void compare(String step, String row, CompareOperator operator, ByteArrayComparable comparator) {
        show(step + " " + operator, () -> {
            Result result = table.get(get(row).setFilter(new ValueFilter(operator, comparator)));
            return result.isEmpty() ? List.of() : result.getFamilyMap(F).keySet();
        });
    }

    void run() throws Exception {
        table = create(schema("filters", family("f").setMaxVersions(3), family("g").setMaxVersions(3)), "m");
        table.put(List.of(put("a-01", "f:age@1=29", "f:age@2=30", "f:name@2=Ann", "g:city@2=Oslo"),
            put("a-02", "f:age@1=9", "f:name@3=bob", "f:nick@1=B"), put("b-01", "f:name@1=Cy", "g:city@3=Rome", "g:zip@3="),
            put("b-12", "f:age@2=30", "g:city@1=Oslo"), put("c-01", "f:age@3=41", "f:name@3=Dee")));
        rowFilters();
        columnFilters();
        valueFilters();
        combinations();
        comparators();
    }

    static Filter fuzzy(String... patterns) {
        List<Pair<byte[], byte[]>> pairs = new ArrayList<>();
        for (String pattern : patterns) {
            byte[] mask = new byte[pattern.length()];
            for (int i = 0; i < mask.length; i++) mask[i] = (byte) (pattern.charAt(i) == '?' ? 1 : 0);
            pairs.add(new Pair<>(b(pattern), mask));
        }
        return new FuzzyRowFilter(pairs);
    }

    static Filter ranges(RowRange... ranges) { return new MultiRowRangeFilter(Arrays.asList(ranges)); }

    void rowFilters() {
        for (CompareOperator operator : CompareOperator.values()) rows("RowFilter " + operator, new RowFilter(operator, binary("b-01")));
        bothWays("PrefixFilter", new PrefixFilter(b("b-")));
        bothWays("InclusiveStopFilter", new InclusiveStopFilter(b("b-01")));
        bothWays("PageFilter", new PageFilter(2));
        rows("PageFilter 0", new PageFilter(0));
        show("PageFilter counts in each region", () -> {
            table.put(put("z", "f:q@1=v"));
            return rowKeys(table, new Scan().withStartRow(b("b")).setFilter(new PageFilter(1)));
        });
        rows("RandomRowFilter, never", new RandomRowFilter(-1));
        rows("RandomRowFilter, always", new RandomRowFilter(2));
        // In reverse, HBase never ends this scan, and loses rows of the open ranges: see CellfsOnly.
        rows("FuzzyRowFilter", fuzzy("?-01"));
        bothWays("FuzzyRowFilter, two patterns", fuzzy("a-?2", "b-1?"));
        rows("FuzzyRowFilter, shorter than the keys", fuzzy("b?"));
        rows("FuzzyRowFilter, all wild", fuzzy("????"));
        rows("FuzzyRowFilter, no match", fuzzy("?-9?"));
        bothWays("MultiRowRangeFilter", ranges(new RowRange("b-12", true, "c-01", false), new RowRange("a-01", false, "a-02", true)));
        rows("MultiRowRangeFilter, open ends", ranges(new RowRange("", true, "a-02", false), new RowRange("b-12", false, "", false)));
        rows("MultiRowRangeFilter, overlapping", ranges(new RowRange("a", true, "b-01", true), new RowRange("a-02", true, "b-2", false)));
        rows("MultiRowRangeFilter, prefixes", new MultiRowRangeFilter(keys("c", "a-")));
    }

    void columnFilters() {
        cells("FamilyFilter", new FamilyFilter(EQUAL, binary("g")));
        cells("QualifierFilter", new QualifierFilter(LESS, binary("name")));
        cells("ColumnPrefixFilter", new ColumnPrefixFilter(b("n")));
        cells("MultipleColumnPrefixFilter", new MultipleColumnPrefixFilter(keys("ni", "c")));
        cells("ColumnRangeFilter", new ColumnRangeFilter(AGE, false, NAME, true));
        cells("ColumnRangeFilter, no lower end", new ColumnRangeFilter(null, true, b("city"), false));
        cells("ColumnRangeFilter, no upper end", new ColumnRangeFilter(b("nick"), true, null, false));
        cells("ColumnPaginationFilter", new ColumnPaginationFilter(1, 1));
        cells("ColumnPaginationFilter, from a column", new ColumnPaginationFilter(2, b("b")));
        show("ColumnCountGetFilter", () -> table.get(get("a-01").setFilter(new ColumnCountGetFilter(2))));
        cells("FirstKeyOnlyFilter", new FirstKeyOnlyFilter());
        cells("FirstKeyValueMatchingQualifiersFilter", new FirstKeyValueMatchingQualifiersFilter(new TreeSet<>(Bytes.BYTES_COMPARATOR) {{ add(NAME); }}));
        cells("KeyOnlyFilter", new KeyOnlyFilter());
        cells("KeyOnlyFilter, lengths", new KeyOnlyFilter(true));
        versions("TimestampsFilter", new TimestampsFilter(List.of(3L, 1L)));
        versions("TimestampsFilter, with hints", new TimestampsFilter(List.of(1L), true));
    }

    void valueFilters() {
        cells("ValueFilter", new ValueFilter(EQUAL, binary("Oslo")));
        versions("ValueFilter, versions", new ValueFilter(LESS, binary("4")));
        cells("ColumnValueFilter", new ColumnValueFilter(F, AGE, EQUAL, b("30")));
        versions("ColumnValueFilter, versions", new ColumnValueFilter(F, AGE, NOT_EQUAL, new BinaryPrefixComparator(b("3"))));
        for (boolean dropMissing : List.of(false, true))
            for (boolean latestOnly : List.of(false, true)) {
                SingleColumnValueFilter filter = new SingleColumnValueFilter(F, AGE, EQUAL, b("29"));
                filter.setFilterIfMissing(dropMissing);
                filter.setLatestVersionOnly(latestOnly);
                rows("SingleColumnValueFilter, if missing " + dropMissing + ", latest " + latestOnly, filter);
            }
        cells("SingleColumnValueExcludeFilter", new SingleColumnValueExcludeFilter(F, AGE, EQUAL, b("30")));
        versions("DependentColumnFilter", new DependentColumnFilter(F, NAME));
        versions("DependentColumnFilter, dropping it", new DependentColumnFilter(F, NAME, true));
        versions("DependentColumnFilter, by value", new DependentColumnFilter(F, AGE, false, EQUAL, binary("30")));
    }

    void combinations() {
        rows("SkipFilter", new SkipFilter(new ValueFilter(NOT_EQUAL, binary("Oslo"))));
        rows("WhileMatchFilter", new WhileMatchFilter(new RowFilter(NOT_EQUAL, binary("b-12"))));
        rows("an empty list", new FilterList());
        rows("an empty list of alternatives", any());
        cells("all of", new FilterList(new PrefixFilter(b("a")), new ColumnPrefixFilter(b("na")), new KeyOnlyFilter()));
        cells("one of", any(new PrefixFilter(b("c")), new ColumnValueFilter(G, b("city"), EQUAL, b("Rome"))));
        cells("nested lists", any(new FilterList(fuzzy("?-01"), new FamilyFilter(EQUAL, binary("g"))),
            new FilterList(ranges(new RowRange("a-02", true, "b", false)), any(new ColumnPrefixFilter(b("ni")), new ColumnPrefixFilter(AGE)))));
        Filter deep = new PrefixFilter(b("b"));
        for (int i = 0; i < 10; i++) deep = i % 2 == 0 ? any(deep) : new FilterList(deep);
        rows("ten lists deep", deep);
        show("on gets in a list", () -> table.get(List.of(get("a-01").setFilter(new PrefixFilter(b("b"))), get("a-02").setFilter(new FirstKeyOnlyFilter()))));
        show("on exists", () -> table.exists(get("a-01").setFilter(new ValueFilter(EQUAL, binary("absent")))));
    }

    void comparators() throws Exception {
        table.put(put("text", "f:1=abc", "f:2=abd", "f:3=ABC", "f:4=xbc\\x0Ay", "f:5=\\xC3\\x89t\\xC3\\xA9", "f:6=ab1"));
        table.put(put("short", "f:empty=", "f:one=a", "f:three=abc"));
        table.put(put("bits", "f:00=\\x00", "f:0F=\\x0F", "f:F0=\\xF0", "f:wide=\\x0F\\x0F"));
        Put longs = new Put(b("longs")), decimals = new Put(b("decimals"));
        for (long n : new long[] {Long.MIN_VALUE, -1, 5, 256}) longs.addColumn(F, b("" + n), Bytes.toBytes(n));
        for (String n : List.of("-2.5", "1.5", "1.50", "10", "1E+30")) decimals.addColumn(F, b(n), Bytes.toBytes(new BigDecimal(n)));
        table.put(List.of(longs, decimals));
        for (CompareOperator operator : OPERATORS) {
            compare("BinaryComparator", "text", operator, binary("abc"));
            compare("BinaryPrefixComparator", "text", operator, new BinaryPrefixComparator(b("ab")));
            compare("BinaryComponentComparator", "text", operator, new BinaryComponentComparator(b("bc"), 1));
            compare("LongComparator", "longs", operator, new LongComparator(5));
            compare("BigDecimalComparator", "decimals", operator, new BigDecimalComparator(new BigDecimal("1.5")));
        }
        compare("LongComparator, negative", "longs", LESS, new LongComparator(-1));
        compare("BinaryPrefixComparator, short values", "short", LESS, new BinaryPrefixComparator(b("ab")));
        for (CompareOperator operator : List.of(EQUAL, NOT_EQUAL)) {
            compare("NullComparator", "short", operator, new NullComparator());
            compare("SubstringComparator", "text", operator, new SubstringComparator("Bc"));
            compare("RegexStringComparator", "text", operator, new RegexStringComparator("^ab[cd]$"));
            for (BitComparator.BitwiseOp bitwise : BitComparator.BitwiseOp.values())
                compare("BitComparator " + bitwise, "bits", operator, new BitComparator(b("\\x0F"), bitwise));
        }
        compare("SubstringComparator, accents", "text", EQUAL, new SubstringComparator("éT"));
        regex("dot matches a newline", new RegexStringComparator("c.y"));
        regex("no flags", new RegexStringComparator("c.y", 0));
        regex("any case", new RegexStringComparator("abc", Pattern.CASE_INSENSITIVE));
        regex("any case of Unicode", new RegexStringComparator("^ét", Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE));
        regex("multiline", new RegexStringComparator("^y", Pattern.MULTILINE));
        regex("literal", new RegexStringComparator("ab.", Pattern.LITERAL));
        regex("comments", new RegexStringComparator("a b \\d # digit", Pattern.COMMENTS));
        regex("the Joni engine", new RegexStringComparator("b[cd]$", RegexStringComparator.EngineType.JONI));
        RegexStringComparator latin = new RegexStringComparator("^.{5}$");
        latin.setCharset(java.nio.charset.StandardCharsets.ISO_8859_1);
        regex("ISO 8859-1", latin);
    }

    void regex(String step, RegexStringComparator comparator) { compare("RegexStringComparator, " + step, "text", EQUAL, comparator); }
}
