# For fish: `treeward cd`, and the way out of a tree that has just been removed.
function treeward
    if string match -qr -- '^(--help|-h)$' '' $argv
        command treeward $argv
    else if test "$argv[1]" = cd
        set -l folder (command treeward path $argv[2..]); and cd $folder
    else if string match -qr -- '^(release|land|discard|finalize|uninstall)$' '' $argv
        # Afterwards there may be no repository here to ask.
        set -l folder (command treeward path 2>/dev/null)
        TREEWARD_SHELL=1 command treeward $argv
        set -l result $status
        test -d "$PWD" -o -z "$folder"; or cd $folder
        return $result
    else
        command treeward $argv
    end
end
