# For bash and zsh: `treeward cd` with the lease's variables, and the way out of a tree that has just been removed.
# By the keyword, because an alias of this name would be expanded in the usual form.
function treeward {
  local folder result
  case $(command treeward shell-init bash -- treeward "$@" 2>/dev/null) in
    cd)
      # The folder, and then one line of NAME=value for each variable.
      result=$(TREEWARD_SHELL=1 command treeward "$@") || return
      folder=${result%%$'\n'*}
      builtin cd -- "$folder" || return
      _treeward_leave
      [ "$result" = "$folder" ] || _treeward_enter "${result#*$'\n'}"
      ;;
    destroys)
      # Afterwards there may be no repository here to ask.
      folder=$(command treeward path 2>/dev/null) || folder=
      TREEWARD_SHELL=1 command treeward "$@" && result=0 || result=$?
      [ -d "$PWD" ] || [ -z "$folder" ] || builtin cd -- "$folder" || return
      _treeward_follow
      return "$result"
      ;;
    *) TREEWARD_SHELL=1 command treeward "$@" ;;
  esac
}

# Sets the variables, and notes for each how to give back what was there.
function _treeward_enter {
  local _treeward_line _treeward_name _treeward_was
  _treeward_tree=$PWD
  _treeward_before=()
  while IFS= read -r _treeward_line; do
    _treeward_name=${_treeward_line%%=*}
    case $_treeward_name in '' | [0-9]* | *[!A-Za-z0-9_]*) continue ;; esac
    # Only the name is evaluated. The two shells share no other way to read a variable by its name.
    eval "_treeward_was=\"\${$_treeward_name+=}\${$_treeward_name-}\""
    if [ -z "$_treeward_was" ]; then
      _treeward_before+=("unset $_treeward_name")
    elif command printenv "$_treeward_name" >/dev/null; then
      _treeward_before+=("exported $_treeward_name$_treeward_was")
    else
      _treeward_before+=("unexported $_treeward_name$_treeward_was")
    fi
    export "${_treeward_line?}"
  done <<<"$1"
}

function _treeward_leave {
  [ -n "${_treeward_tree-}" ] || return 0
  local _treeward_note _treeward_was
  for _treeward_note in "${_treeward_before[@]}"; do
    _treeward_was=${_treeward_note#* }
    unset "${_treeward_was%%=*}"
    case $_treeward_note in
      exported*) export "${_treeward_was?}" ;;
      unexported*) printf -v "${_treeward_was%%=*}" %s "${_treeward_was#*=}" ;;
    esac
  done
  unset _treeward_tree _treeward_before
}

# It runs at each prompt, so it starts no process.
function _treeward_follow {
  case $PWD/ in
    "${_treeward_tree-}"/*) [ -e "${_treeward_tree-}/.git" ] || _treeward_leave ;;
    *) _treeward_leave ;;
  esac
}

if [ -n "${ZSH_VERSION-}" ]; then
  autoload -Uz add-zsh-hook
  add-zsh-hook chpwd _treeward_follow
  add-zsh-hook precmd _treeward_follow
elif [[ ${PROMPT_COMMAND[*]-} != *_treeward_follow* ]]; then
  # Last, so that the others still see the exit status. In a shell that only inherits it, it expands to nothing.
  # shellcheck disable=SC2016
  PROMPT_COMMAND+=$'\n''${_treeward_tree:+_treeward_follow}'
fi
