// Follows the pages' own links without a reload: Streamlit reruns when the browser's history changes.
if (!window.verdictlakeLinks) {
  window.verdictlakeLinks = true;
  document.addEventListener("click", (event) => {
    const link = event.target.closest(".vl a[href]");
    if (!link || link.origin !== location.origin || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (link.hash) return reveal(link.hash.slice(1));
    if (link.pathname !== location.pathname || link.closest(".vl-pager")) document.querySelector(".stMain").scrollTo(0, 0);
    follow(link.href);
  });

  // A popover is drawn outside the element that knows whether the theme is dark.
  document.addEventListener("focusin", () => {
    document.body.style.colorScheme = getComputedStyle(document.querySelector(".stApp")).colorScheme;
  });

  const beforeLogin = sessionStorage.getItem("verdictlakeLink");
  sessionStorage.removeItem("verdictlakeLink");
  if (beforeLogin) follow(beforeLogin);

  function follow(address) {
    history.pushState({}, "", address);
    dispatchEvent(new PopStateEvent("popstate"));
  }

  function reveal(id) {
    const target = document.getElementById(id);
    for (let fold = target?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    target?.scrollIntoView({ block: "center" });
  }
}
