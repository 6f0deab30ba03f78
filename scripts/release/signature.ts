// macOS kills a program at the first page that does not match its code signature. Only a Mac has `codesign`, and any
// machine may build a release, so the pages are checked here.

const LC_CODE_SIGNATURE = 0x1d;
const MACH_HEADER_BYTES = 32;

/** What is wrong with the signature of a 64-bit Mach-O file, if anything. */
export function signatureFault(file: Buffer): string | undefined {
  const start = signatureStart(file);
  if (start === undefined) return "it is not signed";

  // The signature is big-endian. Its first entry is the code directory, which has a hash for each page before it.
  const directory = file.subarray(start + file.readUInt32BE(start + 16));
  const [hashesAt, pages, signedBytes] = [
    directory.readUInt32BE(16),
    directory.readUInt32BE(28),
    directory.readUInt32BE(32),
  ];
  const [hashBytes, pageBytes] = [directory.readUInt8(36), 2 ** directory.readUInt8(39)];
  if (signedBytes !== start || pages * pageBytes < start) return "its signature does not cover all of it";

  const part = (bytes: Buffer, index: number, size: number) => bytes.subarray(index * size, (index + 1) * size);
  const [signed, hashes] = [file.subarray(0, start), directory.subarray(hashesAt)];
  const wrong = [...Array(pages).keys()].filter(
    (page) => Bun.SHA256.hash(part(signed, page, pageBytes), "hex") !== part(hashes, page, hashBytes).toString("hex"),
  );
  return wrong.length > 0 ? `its signature is wrong for ${wrong.length} of ${pages} pages` : undefined;
}

function signatureStart(file: Buffer): number | undefined {
  const end = MACH_HEADER_BYTES + file.readUInt32LE(20);
  for (let command = MACH_HEADER_BYTES; command < end; command += file.readUInt32LE(command + 4)) {
    if (file.readUInt32LE(command) === LC_CODE_SIGNATURE) return file.readUInt32LE(command + 8);
  }
  return undefined;
}
