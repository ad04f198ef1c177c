export { VERSION } from '../store/package.ts';
