#!/usr/bin/env bats
# Real input: the Unihan database from the unicode-data package, a family for each file.

load helpers

# Prints ROW<tab>COLUMN<tab>VALUE for every cell.
unihan_cells() {
    local file family
    for file in /usr/share/unicode/Unihan_*.txt.bz2; do
        family=$(basename "${file#*Unihan_}" .txt.bz2)
        bzcat "$file" | awk -F '\t' -v family="${family,,}" \
            '/^U\+/ { print $1 "\t" family ":" $2 "\t" $3 }'
    done
}

# Prints the same from the table.
stored_cells() {
    py '
import json
os.chdir(args[0])
for row in os.listdir():
    with open(row + "/.json", "rb", buffering=0) as file:
        cells = json.loads(file.read())
    key = cells.pop("row")
    sys.stdout.write("".join(f"{key}\t{column}\t{value}\n" for column, value in cells.items()))' "$T"
}

checksum() {
    LC_ALL=C sort | sha256sum
}

@test "Unihan streams into .put, and is whole after a crash" {
    rmdir "$R"
    unihan_cells | tee source >"$T/.put"
    cut -f 1 source | uniq | LC_ALL=C sort -u >keys
    assert [ "$(wc -l <keys)" -ge 90000 ] # Unicode 15.0 has 98,060.
    list "$T" | cmp - keys
    assert_lines "$T/.count" "$(wc -l <keys)"
    assert_equal "$(wc -l <"$T/.schema")" "$(find /usr/share/unicode -name 'Unihan_*.txt.bz2' | wc -l)"

    cell=$T/U+4E2D/readings:kMandarin
    assert_lines "$cell" zhōng
    echo zhòng >"$cell"

    crash_and_remount
    assert_history "$cell" zhōng zhòng
    rm "$(history_of "$cell")/$(versions_of "$cell" | tail -n 1)"
    assert_equal "$(stored_cells | checksum)" "$(checksum <source)"
}

@test "Unihan is imported, and queries on it agree with sqlite3" {
    unihan_cells >unihan.cells
    cellfs import "$STORE" t unihan.cells
    sql 'CREATE TABLE t (key, name, value)' '.mode ascii' '.separator \t \n' '.import unihan.cells t'
    strokes="FROM t WHERE name = 'irgsources:kTotalStrokes' AND value NOT LIKE '% %'"
    one_count='.where/irgsources:kTotalStrokes~^[0-9]+$'

    assert_agrees .count 'SELECT count(DISTINCT key) FROM t'
    assert_agrees .prefix/U+4E/.columns/variants/.count \
        "SELECT count(DISTINCT key) FROM t WHERE key GLOB 'U+4E*' AND name GLOB 'variants:*'"
    assert_agrees .where/readings:kMandarin=zhōng/.keys \
        "SELECT key FROM t WHERE name = 'readings:kMandarin' AND value = 'zhōng' ORDER BY key"
    assert_agrees ".filter/QualifierFilter(=,'binary:kDefinition') AND ValueFilter(=,'substring:DRAGON')/.keys" \
        "SELECT key FROM t WHERE name = 'readings:kDefinition' AND value LIKE '%dragon%' ORDER BY key"
    assert_agrees "$one_count/.where/irgsources:kTotalStrokes>30/.count" "SELECT count(*) $strokes AND value + 0 > 30"
    for total in sum min max; do
        assert_agrees "$one_count/.$total/irgsources:kTotalStrokes" "SELECT $total(value + 0) $strokes"
    done
    assert_agrees .columns/readings:kCantonese/.csv \
        "SELECT 'row,readings:kCantonese'; SELECT key, value FROM t WHERE name = 'readings:kCantonese' ORDER BY key"
    assert_equal "$(cut -f 1,2,4 "$T/.cells" | checksum)" "$(checksum <unihan.cells)"
}
