/** The version in package.json, put in by the build. */
declare const PACKAGE_VERSION: string;
