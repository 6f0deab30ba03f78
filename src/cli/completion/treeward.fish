# Completion for treeward in fish. treeward itself works out what to offer.
function __treeward_offer
    set -l words (commandline -opc)
    set -e words[1]
    set -l current (commandline -ct)
    set -l flag (string match -r -- '^--[^=]+=' "$current")
    set -l offer (command treeward completions fish -- $words "$current" 2>/dev/null)
    if test "$offer[1]" = :paths
        set offer (__fish_complete_path (string replace -r -- '^--[^=]+=' '' "$current"))
    end
    string join \n -- "$flag"$offer
end
complete -c treeward -f -a '(__treeward_offer)'
