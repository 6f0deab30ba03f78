# For bash and zsh: `treeward cd`, and the way out of a tree that has just been removed.
# By the keyword, because an alias of this name would be expanded in the usual form.
function treeward {
  local folder result
  case " $* " in
    *" --help "* | *" -h "*) command treeward "$@" ;;
    " cd "*)
      shift
      folder=$(command treeward path "$@") || return
      builtin cd -- "$folder" || return
      ;;
    *" release "* | *" land "* | *" discard "* | *" finalize "* | *" uninstall "*)
      # Afterwards there may be no repository here to ask.
      folder=$(command treeward path 2>/dev/null) || folder=
      TREEWARD_SHELL=1 command treeward "$@" && result=0 || result=$?
      [ -d "$PWD" ] || [ -z "$folder" ] || builtin cd -- "$folder" || return
      return "$result"
      ;;
    *) command treeward "$@" ;;
  esac
}
