const place = document.getElementById("browser");

window.SwaggerUIBundle({
  domNode: place,
  url: place.dataset.schema,
  // Its default is a service on another host.
  validatorUrl: null,
  docExpansion: "none",
  defaultModelsExpandDepth: -1,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = place.dataset.csrf;
    return request;
  },
});
