const MEBIBYTE = 2 ** 20;

/** One file of a package, or a parameter file. */
export const MAX_FILE_SIZE = 4 * MEBIBYTE;
/** An archive, packed or unpacked. Also all the files that a package and its dependencies use. */
export const MAX_PACKAGE_SIZE = 32 * MEBIBYTE;
export const MAX_ARCHIVE_ENTRIES = 10_000;
/** A package and its dependencies, each counted as often as a task names it. */
export const MAX_PACKAGES = 100;
/** Uses of a template in one package's plans. Each is rendered anew. */
export const MAX_TEMPLATE_USES = 5_000;
/** What all those uses come to. */
export const MAX_RENDERED_SIZE = 64 * MEBIBYTE;
