# For bash and zsh: `treeward cd`, and the way out of a tree that has just been removed.
# By the keyword, because an alias of this name would be expanded in the usual form.
function treeward {
  local folder result
  case $(command treeward shell-init bash -- treeward "$@" 2>/dev/null) in
    cd)
      folder=$(TREEWARD_SHELL=1 command treeward "$@") || return
      builtin cd -- "$folder" || return
      ;;
    destroys)
      # Afterwards there may be no repository here to ask.
      folder=$(command treeward path 2>/dev/null) || folder=
      TREEWARD_SHELL=1 command treeward "$@" && result=0 || result=$?
      [ -d "$PWD" ] || [ -z "$folder" ] || builtin cd -- "$folder" || return
      return "$result"
      ;;
    *) TREEWARD_SHELL=1 command treeward "$@" ;;
  esac
}
