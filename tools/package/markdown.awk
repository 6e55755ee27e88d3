# Prints the part of a page of docs/ under `heading` as the man page `name`.

function without_links(text,    link) {
    while (match(text, /\[[^]]*\]\([^)]*\)/)) {
        link = substr(text, RSTART + 1, RLENGTH - 1)
        text = substr(text, 1, RSTART - 1) substr(link, 1, index(link, "](") - 1) \
            substr(text, RSTART + RLENGTH)
    }
    return text
}

$0 == heading {
    level = length($1)
    inside = found = 1
    print page_head(name, section, summary) "\n.SH DESCRIPTION"
    next
}
!in_code && /^#+ / && length($1) <= level { inside = 0 }
!inside { next }

/^```/ {
    in_code = !in_code
    print in_code ? ".PP\n.RS 4\n.EX" : ".EE\n.RE"
    next
}
in_code { print literal($0); next }
/^<!-- .* -->$/ { next }
/^$/ { after_gap = 1; table_rows = 0; next }
/^#+ / { sub(/^#+ /, ""); print ".SH " toupper(literal($0)); after_gap = 0; next }

# A table becomes a list, without its header and the rule below that.
/^\|/ {
    if (++table_rows <= 2)
        next
    if (split(without_links($0), cells, / *\| */) != 4)
        die("a table in a man page has two columns")
    print ".TP\n" prose(cells[2]) "\n" prose(cells[3])
    next
}

{
    if (sub(/^- /, ""))
        print ".IP \\(bu 2"
    else if (after_gap && paragraphs)
        print ".PP"
    sub(/^ +/, "")
    print prose(without_links($0))
    after_gap = 0
    paragraphs = 1
}

END {
    if (!found && !failed)
        die("there is no heading '" heading "'")
    print ".SH SEE ALSO\n.BR cellfs (1)"
}
