import js from "@eslint/js";

const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  {
    languageOptions: { sourceType: "script" },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "prefer-const": "error",
      // tsc checks names against the DOM's own declarations.
      "no-undef": "off",
      "no-restricted-properties": [
        "error",
        ...markupSinks.map((property) => ({ property, message: "Users' text must stay text." })),
      ],
    },
  },
];
