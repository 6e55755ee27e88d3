#!/usr/bin/env bats
# The shell's scripts: their Ruby, what is refused, encodings, errors and exit statuses.

load helpers
load shell

# Prints stdin with each time that "Took" gives as T.
without_times() {
    sed -E 's/^Took [0-9]+\.[0-9]{4} seconds$/Took T seconds/'
}

@test "each kind of string has its escapes" {
    given <<<"create 't', 'f'"
    assert_session <<'END'
> x = 7
=> 7
> put 't', 'r', 'f:a', '\x00\'\\ #{x} # kept', 1 # a comment
> put 't', 'r', 'f:b', "\x0\x41\377\n\t\r\e\"\u676D#{x + 1}", 1
> get 't', 'r'
COLUMN  CELL
 f:a timestamp=1, value=\x5Cx00'\x5C #{x} # kept
 f:b timestamp=1, value=\x00A\xFF\x0A\x09\x0D\x1B"\xE6\x9D\xAD8
1 row(s)
END
}

@test "a statement goes on after a comma, an arrow, a backslash or an open bracket" {
    given_people
    assert_session <<'END'
>     put 't',
>         'dee', \
>         'f:city', 'Oslo';
> keys('t', {
>     STARTROW =>
>         'c', # a comment with a ' and a {
> 
>     COLUMNS => ['f:city',],
> })
keys: cy dee
> keys 't', LIMIT =>
>     1
keys: ada
END
}

@test "loops, blocks, conditions and methods run" {
    printf 'x,1\ny,2\n' >rows.csv
    given <<'END'
create 't', 'f', SPLITS => (1..2).map { |i| "r#{i}" }
for i in 1..2 do for j in 'a'..'b' do
    put 't', "r#{i}#{j}", 'f:q', i
end end
def add(row)
    put 't', row, 'f:q', 'v' unless row =~ /^y/
end
File.readlines('rows.csv').each do |line|
    add line.split(',')[0]
end
create 'old1', 'f'; create 'old2', 'f'
list.each { |name| if name.start_with?('old') then disable name; drop name end }
END
    assert_session <<'END'
> keys 't'
keys: r1a r1b r2a r2b x
> if exists 'old1'
>     puts 'kept'
> else
>     printf "%s %03d\n", 'dropped', Bytes.toLong(Bytes.toBytes(7))
> end
Table old1 does not exist
…
END
    assert_equal "$(tail -n 1 printed)" 'dropped 007'
}

@test "a table reference takes the commands without the table" {
    assert_session <<'END'
> t = create 't', 'f'
Created table t
=> Hbase::Table - t
> u = get_table 't'
=> Hbase::Table - t
> t.put 'a', 'f:q', 'x', 1; t.put 'b', 'f:q', 'y', 1; t.put 'c', 'f:q', 'z', 1
> t.delete 'b', 'f:q'; t.deleteall 'c'; t.flush; t.snapshot 's'; u.scan LIMIT => 5
ROW  COLUMN+CELL
 a column=f:q, timestamp=1, value=x
1 row(s)
> u.get 'a'
COLUMN  CELL
 f:q timestamp=1, value=x
1 row(s)
> t.incr 'a', 'f:n', 5; t.get_counter 'a', 'f:n'; t.append 'a', 'f:q', 'y'; t.count
COUNTER VALUE = 5
COUNTER VALUE = 5
CURRENT VALUE = xy
1 row(s)
=> 1
> t.disable; t.enable; t.describe
Table t is ENABLED
t
COLUMN FAMILIES DESCRIPTION
{NAME => 'f', …}
1 row(s)
Quota is disabled
> t.disable; t.drop; t.count
ERROR: Unknown table t!
> clone_snapshot 's', 'u'; keys 'u'
keys: a
END
}

@test "Java's filters and comparators are built with new" {
    given_people
    assert_session <<'END'
> import org.apache.hadoop.hbase.filter.SingleColumnValueFilter
> java_import 'org.apache.hadoop.hbase.filter.CompareFilter'
> city = SingleColumnValueFilter.new(Bytes.toBytes('f'), Bytes.toBytes('city'),
>     CompareFilter::CompareOp.valueOf('EQUAL'), SubstringComparator.new('ROM')); keys 't', FILTER => city
keys: bob cy
> city.setFilterIfMissing(true); keys 't', FILTER => city
keys: cy
> %w[LESS LESS_OR_EQUAL EQUAL NOT_EQUAL GREATER_OR_EQUAL GREATER].each do |name|
>     keys 't', FILTER => RowFilter.new(CompareOperator.valueOf(name), BinaryComparator.new(Bytes.toBytes('bob')))
> end; nil
keys: ada alan
keys: ada alan bob
keys: bob
keys: ada alan cy
keys: bob cy
keys: cy
> keys 't', FILTER => SingleColumnValueFilter.new('g'.to_java_bytes, 'job'.to_java_bytes, CompareOperator::EQUAL, Bytes.toBytes('cook'))
keys: alan bob cy
> keys 't', FILTER => ValueFilter.new(CompareOperator::EQUAL, BinaryPrefixComparator.new(Bytes.toBytes('Wil')))
keys: alan
> keys 't', FILTER => RowFilter.new(CompareOperator::EQUAL, RegexStringComparator.new('^.[oy]'))
keys: bob cy
> a = org.apache.hadoop.hbase.filter.PrefixFilter.new(Bytes.toBytes('a')); nil
> any = FilterList.new(FilterList::Operator::MUST_PASS_ONE); any.addFilter(a); any.addFilter(PrefixFilter.new('c')); nil
> keys 't', FILTER => any
keys: ada alan cy
> keys 't', FILTER => FilterList.new(Arrays.asList(any, ColumnPrefixFilter.new(Bytes.toBytes('j'))))
keys: ada
> keys 't', FILTER => SkipFilter.new(QualifierFilter.new(CompareOperator::EQUAL, BinaryComparator.new('city')))
keys: alan cy
> keys 't', FILTER => WhileMatchFilter.new(RowFilter.new(CompareOperator::NOT_EQUAL, BinaryComparator.new('bob')))
keys: ada alan
> keys 't', FILTER => FuzzyRowFilter.new(Arrays.asList(Pair.new(Bytes.toBytes('?l'), Bytes.toBytesBinary('\x01\x00'))))
keys: alan
> ranges = java.util.ArrayList.new; nil
> ranges.add(MultiRowRangeFilter::RowRange.new('ada', false, 'alan', true)); nil
> ranges.add(MultiRowRangeFilter::RowRange.new('c', true, 'd', false)); nil
> keys 't', FILTER => MultiRowRangeFilter.new(ranges)
keys: alan cy
> keys 't', FILTER => RandomRowFilter.new(0.0); keys 't', FILTER => PageFilter.new(1)
keys:
keys: ada
> [-5, 9, 30].each { |n| put 't', "n#{n}", 'f:n', Bytes.toBytes(n) }; nil
> keys 't', COLUMNS => 'f:n', FILTER => ValueFilter.new(CompareOperator::LESS, LongComparator.new(10))
keys: n-5 n9
END
}

@test "what tutorials get wrong is refused with its line and a remedy" {
    given_people
    assert_refusals <<'END'
scan ‘t’
    …curly quotes; type ' or " instead
put “t”, “r”, “f:q”, “v”
    …curly quotes…
scan `t`
    backticks…put a name between ' instead
scan 't', {limit=10}
    …LIMIT => 10…
scan 't', {limit => 10}
    …capitals…
get 't'，'ada'
    …full-width…
hbase(main):001:0> list
    …prompt; leave that out
scan 't', {LIMIT =&gt; 1}
    …&gt;…
scan people
    …people…put names in quotes…
scna 't'
    …scna…`help` lists the commands…
grant 'ada', 'RW'
    grant is not supported; …
scan 't', FILTER => PrefixFilter.new
    …PrefixFilter…
scan 't', FILTER => RowFilter.new(CompareOperator.valueOf('SAME'), BinaryComparator.new('a'))
    …NOT_EQUAL…
HBaseConfiguration.create
    …HBaseConfiguration…
scan 't
    …never ends…close its quote…
END
}

@test "a script cannot run programs, write files or read the environment" {
    echo kept >old
    assert_refusals <<'END'
system 'touch new'
    system is not supported; …
exec 'touch new'
    exec is not supported; …
%x(touch new)
    backticks…
IO.popen('touch new')
    …not supported…
puts ENV['HOME']
    ENV is not supported; …
File.open('new', 'w') { |file| file.puts 1 }
    …can only read files…redirect the output
File.write('old', 'lost')
    …can only read files…
File.delete('old')
    …can only read files…
require 'socket'
    …socket is not supported…
File.read('absent')
    cannot read absent: No such file or directory
END
    assert_absent new
    assert_lines old kept
}

@test "a block with a syntax error is not run, and what follows is" {
    given <<<"create 't', 'f'"
    assert_session <<'END'
> put 't', 'before', 'f:q', 1
> for i in 1..2 do
>     put 't', 'first', 'f:q', 1
>     put 't', 'wrong' 'f:q',, 1
>     put 't', 'last', 'f:q', 1
> end
ERROR: line 4: syntax error…lines 2 to 6 were not run…
> put 't', 'after', 'f:q', 1; keys 't'
keys: after before
END
}

@test "a byte order mark, CRLF and a missing last newline are harmless" {
    printf '\xEF\xBB\xBFputs "a",\r\n  "b"\r\n\r\nputs \\\r\n"c" # note\r\nputs "d"' >windows.rb
    shell -n windows.rb >from_file
    shell -n <windows.rb >from_stdin
    assert_lines from_file a b c d
    assert_lines from_stdin a b c d
}

@test "a script in UTF-16 is refused with the remedy" {
    iconv -t UTF-16 <<<"create 't', 'f'" >wide.rb
    run -1 shell -n wide.rb
    assert_contains "$output$(<stderr)" UTF-16 UTF-8
}

@test "without -n an error is framed as in HBase, and the script goes on" {
    shell <<'END' | without_times >printed
scan 'u'
2.times { disable 'u' }; nil
create 't', 'f'
put 't', 'r', 'f:q', "a\0", 1700000000120
scan 't'
END
    framed=('' 'ERROR: Table u does not exist.' '' "For usage try 'help \"disable\"'" '' 'Took T seconds')
    assert_lines printed 'ROW  COLUMN+CELL' '' 'ERROR: Unknown table u!' '' "For usage try 'help \"scan\"'" '' \
        'Took T seconds' "${framed[@]}" "${framed[@]}" 'Created table t' 'Took T seconds' '=> Hbase::Table - t' \
        'Took T seconds' 'ROW  COLUMN+CELL' ' r column=f:q, timestamp=2023-11-14T22:13:20.120, value=a\x00' \
        '1 row(s)' 'Took T seconds'
    refute grep ERROR stderr
}

@test "with -n the first error ends the script, unless it is rescued" {
    assert_session 1 -n <<'END'
> exists 'u'
Table u does not exist
=> false
> begin; drop 'u'; rescue => error; puts "rescued: #{error.message}"; end
rescued: Table u does not exist.
> count 'u'
ERROR RuntimeError: Unknown table u!
> puts 'not reached'
END
    assert_session 1 --noninteractive <<'END'
> scna 'u'
ERROR NameError: line 1: …
> puts 'not reached'
END
    assert_session 1 -n <<'END'
> puts 'reached'
reached
> puts(1 2)
ERROR SyntaxError: line 2: …
> puts 'not reached'
END
}

@test "exit and quit end the script, and set the status" {
    run -3 shell <<<$'exit 3\nputs 1'
    assert_output ''
    run -4 shell -n <<<$'3.times { |i| puts i; exit(4) }\nputs 1'
    assert_output 0
    run -0 shell <<<$'quit\nputs 1'
    assert_output ''
}

@test "stdin is read after a script file, unless it exits or -n is given" {
    echo "x = 'file'; puts x" >open.rb
    printf 'puts 1\nexit\n' >closed.rb
    run -0 shell open.rb <<<'puts x + " and stdin"'
    assert_output $'file\nfile and stdin'
    run -0 shell -n open.rb <<<'puts 2'
    assert_output file
    run -0 shell closed.rb <<<'puts 2'
    assert_output 1
    run -1 shell absent.rb </dev/null
    assert_contains "$(<stderr)" absent.rb
}
