// Prints the path of a program, installing it if need be: `tsx tools/program-path.ts helm 4.2`.
import { findProgram, type Program } from './cluster/programs.js';

console.log(await findProgram(process.argv[2] as Program, process.argv[3]));
