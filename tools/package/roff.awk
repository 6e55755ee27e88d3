# What commands.awk and markdown.awk share.

function die(message) {
    print FILENAME ":" FNR ": " message >"/dev/stderr"
    failed = 1
    exit 1
}

# Awks disagree on backslashes in gsub, so this does without it.
function replace(text, old, new,    done, at) {
    for (done = ""; (at = index(text, old)); text = substr(text, at + length(old)))
        done = done substr(text, 1, at - 1) new
    return done text
}

# Text that roff shows as it is, so that it can be copied from the page.
function literal(text) {
    text = replace(replace(text, "\\", "\\e"), "-", "\\-")
    text = replace(replace(text, "'", "\\(aq"), "~", "\\(ti")
    return text ~ /^\./ ? "\\&" text : text
}

# The same, with `code` in bold.
function prose(text,    parts, count, i, done) {
    count = split(literal(text), parts, "`")
    for (i = 1; i <= count; i++)
        done = done (i % 2 ? parts[i] : "\\fB" parts[i] "\\fR")
    return done
}

function page_head(page, number, purpose) {
    return ".TH " toupper(page) " " number " \"\" \"" version "\"\n.nh\n.ad l\n.SH NAME\n" \
        literal(page) " \\- " literal(purpose)
}
