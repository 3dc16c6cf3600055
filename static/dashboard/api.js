const place = document.getElementById("browser");

// The stock layout has a title and a main landmark, and so has our page.
function addLayout({ React: { createElement } }) {
  function Routes({ getComponent, specSelectors }) {
    const routes = specSelectors.specStr()
      ? createElement(getComponent("operations", true))
      : "Loading the routes…";
    const icons = createElement(getComponent("SvgAssets"));
    return createElement("div", { className: "swagger-ui" }, icons, routes);
  }
  return { components: { Routes } };
}

window.SwaggerUIBundle({
  plugins: [addLayout],
  layout: "Routes",
  domNode: place,
  url: place.dataset.schema,
  // Its default is a service on another host.
  validatorUrl: null,
  syntaxHighlight: false,
  docExpansion: "none",
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = place.dataset.csrf;
    return request;
  },
});

// What Swagger UI leaves out for keyboards and screen readers.
const MISSING = [
  ["textarea:not([aria-label])", "aria-label", "Request body"],
  [".parameters-col_description :is(input, select):not([aria-label])", "aria-label", "Value"],
  ["pre:not([tabindex])", "tabindex", "0"],
];
new MutationObserver(() => {
  for (const [selector, name, value] of MISSING) {
    for (const element of place.querySelectorAll(selector)) element.setAttribute(name, value);
  }
}).observe(place, { childList: true, subtree: true });
