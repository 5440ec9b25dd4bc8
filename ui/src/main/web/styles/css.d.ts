// esbuild bundles style sheets, which the type checker need not understand.
declare module "*.css";
