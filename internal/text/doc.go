// Package text holds the packages that read and show text as people write it:
//
//	textfile  decodes a file, however it was saved
//	words     splits text into words, and finds values among them
//	dates     recognises dates
//	plain     makes other people's text safe to show
//
// They may import jsonval, and nothing else of ours. For example:
//
//	words.Terms("orderIDs")                       // order, id
//	dates.In("on May 20th, 2031", "2031-05-20")   // "May 20th, 2031", true
package text
