export * as default from "node:buffer";

export const { Buffer } = __cuadKernel.originalGlobals();
