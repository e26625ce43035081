// Follow links between pages as the Back button would, so the session and its caches survive.
if (!window.workbenchLinks) {
  window.workbenchLinks = true;
  document.addEventListener("click", (event) => {
    const link = event.target.closest?.(".wb a[href]");
    if (!link || event.button || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const target = link.getAttribute("href");
    if (target.startsWith("#")) {
      document.getElementById(target.slice(1))?.scrollIntoView({ block: "center", behavior: "smooth" });
      return;
    }
    const leaving = link.pathname !== location.pathname;
    history.pushState({}, "", link.href);
    dispatchEvent(new PopStateEvent("popstate"));
    if (leaving) document.querySelector('[data-testid="stMain"]')?.scrollTo(0, 0);
  });
}
