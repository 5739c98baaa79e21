import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["**/target"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  { files: ["host/**"], languageOptions: { globals: globals.browser } },
];
