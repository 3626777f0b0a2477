// What the scripts of this folder find in the VM, or put there.

declare function __cuadHost(name: string, ...args: (string | number)[]): any;
declare var __cuadKernel: Function;
declare var CUATAB: any;
declare var __cuadChrome: any;
