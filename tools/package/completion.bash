# shellcheck shell=bash
# _cellfs_describe COMMAND sets `commands`, and says what each of that one's `operands` and
# `options` takes: a directory, a file, text or none.
_cellfs() {
    local current=$2 commands='' operands=() position=0 wanted='' last='' word i
    local -A options=()
    COMPREPLY=()
    _cellfs_describe "${COMP_WORDS[1]}"
    if ((COMP_CWORD == 1)); then
        mapfile -t COMPREPLY < <(compgen -W "$commands --help --version" -- "$current")
        return
    fi

    for ((i = 2; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word =~ ^[=:]+$ ]]; then # bash cuts here, but the same argument goes on.
            wanted=${wanted:-$last}
        elif [[ $wanted ]]; then
            last=$wanted wanted=
        elif [[ $word == -?* ]]; then
            wanted=${options[$word]:-none} last=text
            wanted=${wanted#none}
        else
            last=text
            position=$((position + 1))
        fi
    done
    [[ ! ${COMP_WORDS[COMP_CWORD]} =~ ^[=:]+$ ]] || wanted=${wanted:-text}

    if [[ -z $wanted && ($current == -* || $position -ge ${#operands[@]}) ]]; then
        mapfile -t COMPREPLY < <(compgen -W "${!options[*]}" -- "$current")
        return
    fi
    case ${wanted:-${operands[position]}} in
    directory) compopt -o dirnames ;;
    file) compopt -o default ;;
    esac
}

complete -F _cellfs cellfs
