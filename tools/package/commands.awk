# Reads `cellfs --help` and then each `cellfs COMMAND --help`. Writes into the directory `out` a man
# page for each, zsh's completion, and the table for completion.bash.

/^Usage: cellfs / {
    names[++count] = $3
    usage[count] = substr($0, length("Usage: cellfs " $3 " ") + 1)
    for (i = 4; i <= NF; i++)
        if ($i != "[OPTIONS]")
            operands[count] = operands[count] " " $i
    in_options = 0
    next
}
!count && /^(Usage:|  )/ { next }
!count { overview = overview paragraph_line($0); next }
!summary[count] { summary[count] = $0; next }
/^Options:$/ { in_options = 1; next }
!in_options { details[count] = details[count] paragraph_line($0); next }

{
    n = ++options[count]
    if ($1 ~ /^-.,$/)
        letter[count, n] = substr($1, 1, 2)
    # One space leads to the value's name, and more to the help.
    if (!match($0, /--[a-z-]+ [^ ]*/))
        die("this is no option: " $0)
    help[count, n] = substr($0, RSTART + RLENGTH)
    split(substr($0, RSTART, RLENGTH), words, " ")
    option[count, n] = words[1]
    value[count, n] = words[2]
    sub(/^ +/, "", help[count, n])
}

# A gap between paragraphs is written only once text follows it.
function paragraph_line(line,    gap) {
    if (line == "") {
        gap_in = count + 1
        return ""
    }
    gap = gap_in == count + 1 ? ".PP\n" : ""
    gap_in = 0
    return gap (line ~ /^ / ? ".RS 4\n.EX\n" literal(substr(line, 3)) "\n.EE\n.RE" : prose(line)) "\n"
}

function purpose_of(c,    text) {
    text = summary[c]
    sub(/\.( .*)?$/, "", text)
    return tolower(substr(text, 1, 1)) substr(text, 2)
}

# What an operand or a value names, by what the help calls it.
function kind_of(word) {
    if (word ~ /^\[?(STORE|DIR|DEST)\]?$/)
        return "directory"
    return word ~ /^\[?(FILE|SCRIPT)\]?$/ ? "file" : "text"
}

function write_overview(file,    c) {
    print page_head("cellfs", 1, "HBase's wide-column tables as a file system") >file
    print ".SH SYNOPSIS\n.B cellfs\n.I COMMAND ARGUMENTS\n.br\n.B cellfs\n.RI [ COMMAND ]" >file
    print ".B \\-\\-help\n.br\n.B cellfs \\-\\-version" >file
    printf ".SH DESCRIPTION\n%s.SH COMMANDS\n", overview >file
    for (c = 1; c <= count; c++)
        print ".TP\n\\fBcellfs " names[c] "\\fR " literal(usage[c]) "\n" prose(summary[c]) >file
    print ".SH EXIT STATUS\n0 for success, 1 for a failure and 2 for wrong usage.\n.SH SEE ALSO" >file
    for (c = 1; c <= count; c++)
        print ".BR cellfs\\-" names[c] " (1)," >file
    print ".BR libcellfs (3),\n.BR mount.fuse.cellfs (8)\n.PP" >file
    print "The whole manual is in\n.I share/doc/cellfs\nunder the installation's prefix." >file
}

function write_page(c, file,    n) {
    print page_head("cellfs-" names[c], 1, purpose_of(c)) >file
    print ".SH SYNOPSIS\n\\fBcellfs " names[c] "\\fR " literal(usage[c]) >file
    printf ".SH DESCRIPTION\n%s\n%s", prose(summary[c]), (details[c] ? ".PP\n" details[c] : "") >file
    if (options[c])
        print ".SH OPTIONS" >file
    for (n = 1; n <= options[c]; n++) {
        print ".TP\n\\fB" literal((letter[c, n] ? letter[c, n] ", " : "") option[c, n]) "\\fR" \
            (value[c, n] ? " \\fI" literal(value[c, n]) "\\fR" : "") >file
        print prose(help[c, n]) >file
    }
    print ".SH SEE ALSO\n.BR cellfs (1)" >file
}

function write_bash(file,    c, n, list, words, kind) {
    print "# Completion of cellfs for bash, made from the program's help.\n" >file
    print "_cellfs_describe() {\n    case $1 in" >file
    for (c = 1; c <= count; c++) {
        list = ""
        for (n = 1; n <= split(operands[c], words, " "); n++)
            list = list " " kind_of(words[n])
        printf "    %s) operands=(%s) options=([--help]=none", names[c], substr(list, 2) >file
        for (n = 1; n <= options[c]; n++) {
            kind = value[c, n] ? kind_of(value[c, n]) : "none"
            printf " [%s]=%s", option[c, n], kind >file
            if (letter[c, n])
                printf " [%s]=%s", letter[c, n], kind >file
        }
        print ") ;;" >file
    }
    printf "    esac\n    commands='%s", names[1] >file
    for (c = 2; c <= count; c++)
        printf " %s", names[c] >file
    print "'\n}\n" >file
}

function zsh_quoted(text) {
    return "'" replace(text, "'", "'\\''") "'"
}

function zsh_argument(word,    kind) {
    kind = kind_of(word)
    return ":" replace(replace(replace(word, ":", "\\:"), "[", ""), "]", "") ":" \
        (kind == "directory" ? "_files -/" : kind == "file" ? "_files" : " ")
}

# Every option may be repeated, as query steps often are.
function zsh_option(c, n, word, joint) {
    return " \\\n        " zsh_quoted("*" word (value[c, n] ? joint : "") \
        "[" replace(help[c, n], "]", "\\]") "]" (value[c, n] ? zsh_argument(value[c, n]) : ""))
}

function write_zsh(file,    c, n, words) {
    print "#compdef cellfs\n# Made from the program's help.\n\nlocal -a known=(" >file
    for (c = 1; c <= count; c++)
        print "    " zsh_quoted(names[c] ":" purpose_of(c)) >file
    print ")\nif ((CURRENT == 2)); then" >file
    print "    [[ $PREFIX != -* ]] || known=('--help:list the commands' '--version:print the version')" >file
    print "    _describe command known\n    return\nfi\n\nshift words\n((CURRENT--))\ncase $words[1] in" >file
    for (c = 1; c <= count; c++) {
        printf "%s)\n    _arguments -s -S '--help[explain this command]'", names[c] >file
        for (n = 1; n <= options[c]; n++)
            printf "%s%s", zsh_option(c, n, option[c, n], "="),
                letter[c, n] ? zsh_option(c, n, letter[c, n], "+") : "" >file
        for (n = 1; n <= split(operands[c], words, " "); n++)
            printf " \\\n        %s", zsh_quoted(n (words[n] ~ /^\[/ ? ":" : "") zsh_argument(words[n])) >file
        print "\n    ;;" >file
    }
    print "esac" >file
}

END {
    if (failed)
        exit 1
    if (!count)
        die("the help names no command")
    write_overview(out "/cellfs.1")
    for (c = 1; c <= count; c++)
        write_page(c, out "/cellfs-" names[c] ".1")
    write_bash(out "/cellfs")
    write_zsh(out "/_cellfs")
}
