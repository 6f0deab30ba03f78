# For fish: `treeward cd` with the lease's variables, and the way out of a tree that has just been removed.
function treeward
    set -l kind (command treeward shell-init fish -- treeward $argv 2>/dev/null)
    if test "$kind" = cd
        # The folder, and then one line of NAME=value for each variable.
        set -l answer (TREEWARD_SHELL=1 command treeward $argv); and cd $answer[1]; or return
        _treeward_leave
        test (count $answer) -eq 1; or _treeward_enter $answer[2..-1]
    else if test "$kind" = destroys
        # Afterwards there may be no repository here to ask.
        set -l folder (command treeward path 2>/dev/null)
        TREEWARD_SHELL=1 command treeward $argv
        set -l result $status
        test -d "$PWD" -o -z "$folder"; or cd $folder
        _treeward_follow
        return $result
    else
        TREEWARD_SHELL=1 command treeward $argv
    end
end

# Sets the variables, and keeps a copy of each global one that was there. A universal one is only hidden.
function _treeward_enter
    set -g _treeward_tree $PWD
    set -g _treeward_names
    for line in $argv
        set -l pair (string split -m 1 = -- $line)
        set -l name $pair[1]
        set -a _treeward_names $name
        if set -qgx $name
            set -g _treeward_exported_$name $$name
        else if set -qg $name
            set -g _treeward_unexported_$name $$name
        end
        set -gx $name $pair[2]
    end
    return 0
end

function _treeward_leave
    for name in $_treeward_names
        set -l exported _treeward_exported_$name
        set -l unexported _treeward_unexported_$name
        if set -q $exported
            set -gx $name $$exported
            set -eg $exported
        else if set -q $unexported
            set -gu $name $$unexported
            set -eg $unexported
        else
            set -eg $name
        end
    end
    set -g _treeward_names
    set -g _treeward_tree
    return 0
end

# It runs at each prompt, so it starts no process.
function _treeward_follow --on-variable PWD --on-event fish_prompt
    test -n "$_treeward_tree"; or return 0
    set -l start (string sub -l (string length -- "$_treeward_tree/") -- "$PWD/")
    test "$start" = "$_treeward_tree/" -a -e "$_treeward_tree/.git"; or _treeward_leave
end
