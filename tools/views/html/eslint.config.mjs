// The scripts share one scope. Each names what it takes from the others (global) and gives them (exported).
const browser = ["document", "getComputedStyle", "history", "localStorage", "location", "matchMedia", "ResizeObserver",
	"URLSearchParams", "window"];
const rules = ["array-callback-return", "consistent-return", "constructor-super", "eqeqeq", "no-cond-assign",
	"no-const-assign", "no-constant-condition", "no-dupe-class-members", "no-dupe-keys", "no-eval", "no-fallthrough",
	"no-implied-eval", "no-redeclare", "no-self-compare", "no-shadow", "no-undef", "no-unreachable",
	"no-unsafe-optional-chaining", "no-unused-vars", "no-var", "prefer-const", "semi", "use-isnan", "valid-typeof"];

export default [{
	files: ["page/**/*.js"],
	languageOptions: {
		ecmaVersion: 2022,
		sourceType: "script",
		globals: Object.fromEntries(browser.map((name) => [name, "readonly"])),
	},
	rules: {
		...Object.fromEntries(rules.map((name) => [name, "error"])),
		"indent": ["error", "tab"],
		"max-len": ["error", { code: 120, tabWidth: 4 }],
		"quotes": ["error", "double", { avoidEscape: true }],
		// Names from a profile must never be parsed as markup.
		"no-restricted-properties": ["error", { property: "innerHTML" }, { property: "outerHTML" },
			{ property: "insertAdjacentHTML" }],
	},
}];
