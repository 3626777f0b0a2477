// The modules of this folder are the few of Node's that scripts may import: NAME.js is "node:NAME". Most of them have
// their own namespace as their default export, so that each member is named only once.

/** The kernel hands out the session's own globals, whatever a script has since put in their place. */
declare const __cuadKernel: { originalGlobals(): Record<string, any> };
