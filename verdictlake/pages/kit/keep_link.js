// A login always returns to the first page. links.js goes on from there to the link that was opened.
sessionStorage.setItem("verdictlakeLink", location.href);
