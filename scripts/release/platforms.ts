export interface Platform {
  /** As it appears in the archive's name. */
  name: string;
  target: Bun.Build.CompileTarget;
  /** What `file` must say of the executable. */
  format: RegExp;
}

export const PLATFORMS: Platform[] = [
  { name: "linux-x64", target: "bun-linux-x64", format: /^ELF 64-bit .* x86-64,.*\/ld-linux-x86-64/ },
  { name: "linux-arm64", target: "bun-linux-arm64", format: /^ELF 64-bit .* aarch64,.*\/ld-linux-aarch64/ },
  { name: "linux-x64-musl", target: "bun-linux-x64-musl", format: /^ELF 64-bit .* x86-64,.*\/ld-musl-x86_64/ },
  { name: "linux-arm64-musl", target: "bun-linux-arm64-musl", format: /^ELF 64-bit .* aarch64,.*\/ld-musl-aarch64/ },
  { name: "macos-x64", target: "bun-darwin-x64", format: /^Mach-O 64-bit .*x86_64/ },
  { name: "macos-arm64", target: "bun-darwin-arm64", format: /^Mach-O 64-bit .*arm64/ },
  { name: "windows-x64", target: "bun-windows-x64", format: /^PE32\+ executable .*x86-64/ },
];

export function executableName({ name }: Platform): string {
  return name.startsWith("windows") ? "treeward.exe" : "treeward";
}
