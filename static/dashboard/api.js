const place = document.getElementById("browser");

window.SwaggerUIBundle({
  domNode: place,
  url: place.dataset.schema,
  // Its default is a service on another host.
  validatorUrl: null,
  syntaxHighlight: false,
  docExpansion: "none",
  defaultModelsExpandDepth: -1,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = place.dataset.csrf;
    return request;
  },
});

// What Swagger UI leaves out for keyboards and screen readers.
const MISSING = [
  ["main:not([role])", "role", "group"],
  ["textarea:not([aria-label])", "aria-label", "Request body"],
  [".parameters-col_description :is(input, select):not([aria-label])", "aria-label", "Value"],
  ["pre:not([tabindex])", "tabindex", "0"],
];
new MutationObserver(() => {
  for (const [selector, name, value] of MISSING) {
    for (const element of place.querySelectorAll(selector)) element.setAttribute(name, value);
  }
}).observe(place, { childList: true, subtree: true });
