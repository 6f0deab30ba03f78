# For fish: `treeward cd`, and the way out of a tree that has just been removed.
function treeward
    set -l kind (command treeward shell-init fish -- treeward $argv 2>/dev/null)
    if test "$kind" = cd
        set -l folder (TREEWARD_SHELL=1 command treeward $argv); and cd $folder
    else if test "$kind" = destroys
        # Afterwards there may be no repository here to ask.
        set -l folder (command treeward path 2>/dev/null)
        TREEWARD_SHELL=1 command treeward $argv
        set -l result $status
        test -d "$PWD" -o -z "$folder"; or cd $folder
        return $result
    else
        TREEWARD_SHELL=1 command treeward $argv
    end
end
