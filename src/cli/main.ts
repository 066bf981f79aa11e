#!/usr/bin/env node
console.log(PACKAGE_VERSION);
