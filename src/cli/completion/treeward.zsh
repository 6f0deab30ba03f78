#compdef treeward
# Completion for treeward in zsh. treeward itself works out what to offer.
_treeward() {
  local -a offer
  offer=(${(f)"$(command treeward completions zsh -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
  compset -P 1 '--*='
  if [[ $offer[1] == :paths ]]; then
    _files
  else
    _describe treeward offer
  fi
}

# From a folder in fpath, this file is the function's first call. Otherwise it is being sourced.
if [[ $funcstack[1] == _treeward ]]; then
  _treeward "$@"
else
  compdef _treeward treeward
fi
