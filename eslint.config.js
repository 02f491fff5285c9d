import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
	{ ignores: ["build/", "inlinewatch-*/", "debian/"] },
	js.configs.recommended,
	{
		rules: {
			curly: "error",
			eqeqeq: "error",
			"max-len": ["error", { code: 110, tabWidth: 4 }],
			"no-shadow": "error",
			"no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
			"prefer-const": "error",
		},
	},
	{
		files: ["web/ui/**"],
		languageOptions: { globals: globals.browser },
		rules: {
			"no-restricted-properties": ["error", ...MARKUP_SINKS.map((property) => ({
				property, message: "Build elements with dom.js, so that text stays text.",
			}))],
		},
	},
	{ files: ["editors/**"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
	{ files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
