// Follow links between pages as the Back button would, so the session and its caches survive.
if (!window.workbenchLinks) {
  window.workbenchLinks = true;

  const pointAt = (hash) => {
    const step = document.getElementById(hash.slice(1));
    step?.scrollIntoView({ block: "center" });
    step?.classList.add("pointed");
    setTimeout(() => step?.classList.remove("pointed"), 2500);
    return step;
  };

  // The step appears only once the page has been drawn.
  const pointWhenDrawn = (hash, tries = 100) => {
    if (hash && tries && !pointAt(hash)) setTimeout(pointWhenDrawn, 100, hash, tries - 1);
  };

  document.addEventListener("click", (event) => {
    const link = event.target.closest?.(".wb a[href]");
    if (!link || event.button || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (link.hash && pointAt(link.hash)) return;
    const leaving = link.pathname !== location.pathname;
    history.pushState({}, "", link.pathname + link.search);
    dispatchEvent(new PopStateEvent("popstate"));
    if (leaving) document.querySelector('[data-testid="stMain"]')?.scrollTo(0, 0);
    pointWhenDrawn(link.hash);
  });

  // st.switch_page records the query and the path apart, and Back would stop between the two.
  let acted = true;
  for (const name of ["pointerdown", "keydown", "click", "input", "popstate"]) {
    addEventListener(name, (event) => { acted ||= event.isTrusted; }, true);
  }
  const push = history.pushState.bind(history);
  history.pushState = (...entry) => {
    acted ? push(...entry) : history.replaceState(...entry);
    acted = false;
  };

  pointWhenDrawn(location.hash);
}
