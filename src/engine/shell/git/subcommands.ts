// Git never lets an alias hide one of its own commands, so these need no look-up. A name missing here costs only that.
const OWN = ` \
add am annotate apply archive bisect blame branch bugreport bundle cat-file check-attr check-ignore check-mailmap \
check-ref-format checkout checkout-index cherry cherry-pick clean clone column commit commit-graph commit-tree config \
count-objects credential describe diff diff-files diff-index diff-tree difftool fast-export fast-import fetch \
fetch-pack filter-branch for-each-ref for-each-repo format-patch fsck gc grep hash-object help hook index-pack init \
interpret-trailers log ls-files ls-remote ls-tree maintenance merge merge-base merge-file merge-tree mergetool mktag \
mktree multi-pack-index mv name-rev notes pack-objects pack-refs patch-id prune prune-packed pull push range-diff \
read-tree rebase reflog remote repack replace request-pull rerere reset restore rev-list rev-parse revert rm shortlog \
show show-branch show-ref sparse-checkout stage stash status stripspace submodule switch symbolic-ref tag \
unpack-objects update-index update-ref var verify-commit verify-pack verify-tag version whatchanged worktree \
write-tree `;

/** A search of the text, since building a set would cost every call of the gate more than it saves. */
export function isGitSubcommand(name: string): boolean {
  return !name.includes(" ") && OWN.includes(` ${name} `);
}
